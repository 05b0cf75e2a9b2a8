extends RefCounted
## Tables that decode a short number in one step. Each is indexed by the frame's next [constant BITS] bits.

const BITS := 14
const MASK := (1 << BITS) - 1
## The most leading zeros of a [code]uint[/code] that fits.
const ZEROS_MAX := 3
## The least [code]uint[/code] that does not fit, which [member uints] has for all of those.
const TOO_LONG := 2 << 3 * ZEROS_MAX

## For a [code]uint[/code]: its width in bits, or 0 if it does not fit, its value, and its value as a difference.
static var widths := PackedByteArray()
static var uints := PackedInt32Array()
static var differences := PackedInt32Array()
## For the start of an update: the width of its flag and its seat together, or 0, and what it adds to the seat.
static var seat_widths := PackedByteArray()
static var seat_changes := PackedInt32Array()


static func _static_init() -> void:
	for table: Variant in [widths, uints, differences, seat_widths, seat_changes]:
		table.resize(1 << BITS)
	uints.fill(TOO_LONG)
	for zeros in ZEROS_MAX + 1:
		var width := 4 * zeros + 2
		for number in 2 << 3 * zeros:
			var change := difference(number)
			for index in range((2 * number + 1) << zeros, 1 << BITS, 1 << width):
				widths[index] = width
				uints[index] = number
				differences[index] = change
	for index in range(1, 1 << BITS, 2):
		var size := uints[index >> 1]
		var width := 1 + widths[index >> 1] + signi(size)
		if size != TOO_LONG and width <= BITS:
			seat_widths[index] = width
			seat_changes[index] = -size if index >> width - 1 & 1 else size


## What a change's [code]uint[/code] adds to a number.
static func difference(number: int) -> int:
	return (number >> 1) + 1 if number & 1 else -(number >> 1) - 1
