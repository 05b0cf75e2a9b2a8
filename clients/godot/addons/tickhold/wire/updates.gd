extends RefCounted
## Reads what happened in each group during one tick. Nearly all of a crowd's time is spent here.
##
## To save calls, its loops cut the usual short forms out of one word of the frame: a near seat, a level turn or jump,
## and a small change to a number. All other forms go to the general readers.

const BitReader := preload("bit_reader.gd")
const Context := preload("context.gd")
const Replica := preload("replica.gd")
const ShortCodes := preload("short_codes.gd")
const Slots := preload("slots.gd")
const Tracks := preload("tracks.gd")

## The width that the widest code would have if it followed the others. Its own is 32.
const WIDE := 2 * Tracks.WIDEST_CODE + 2
const LEVEL := Vector3i(1, 1, 0)

var _reader: BitReader
var _bytes: PackedByteArray
var _end: int
## The reader's place, which it is told only when it is used.
var _at: int

var _tracks: Tracks
## By slot.
var _replicas: Array[Replica]
var _properties: Array[Dictionary]
var _axes: PackedByteArray
var _steps: Array[Vector3i]
var _strides: Array[Vector3i]
var _stepped: PackedInt32Array
var _changed: PackedInt32Array
var _changes: Array
var _names: PackedStringArray
var _precisions: PackedFloat64Array
var _factors: PackedFloat64Array
var _divisors: PackedFloat64Array

var _widths := ShortCodes.widths
var _uints := ShortCodes.uints
var _differences := ShortCodes.differences
var _seat_widths := ShortCodes.seat_widths
var _seat_changes := ShortCodes.seat_changes


func _init(reader: BitReader, context: Context, tracks: Tracks, replicas: Array[Replica]) -> void:
	_reader = reader
	_bytes = reader.bytes
	_end = reader.end
	_at = reader.at
	_tracks = tracks
	_replicas = replicas
	_properties = context.slots.properties
	_axes = tracks.axes
	_steps = tracks.steps
	_strides = tracks.strides
	_stepped = tracks.stepped
	_changed = context.events.changed
	_changes = context.events.changes
	_names = context.layout.number_names
	_precisions = context.layout.precisions
	_factors = context.layout.factors
	_divisors = context.layout.divisors


## Each group has the slot in each of its seats.
func read(groups: Array[PackedInt32Array]) -> void:
	for group in groups:
		_read_items(group)
		_read_moves(group)
	_caught_up()


func _read_moves(group: PackedInt32Array) -> void:
	for slot in group:
		if _axes[slot]:
			if _at > _end:
				return
			var extra := _bytes.decode_u16(_at >> 3) >> (_at & 7) & (1 << _axes[slot]) - 1
			_steps[slot] += _strides[slot] + Vector3i(extra & 1, extra >> 1 & 1, extra >> 2)
			_stepped.append(slot)
			_at += _axes[slot]


func _read_items(group: PackedInt32Array) -> void:
	var seat := 0
	var last_seat := group.size() - 1
	while _at <= _end:
		var word := _bytes.decode_s64(_at >> 3) >> (_at & 7)
		var used := _seat_widths[word & ShortCodes.MASK]
		if used:
			seat += _seat_changes[word & ShortCodes.MASK]
			word >>= used
			_at += used
		else:
			_at += 1
			if not word & 1:
				return
			seat += _caught_up().sint()
			_at = _reader.at
			word = _reader.peek()
		# One comparison checks both ends of the group.
		var slot := Slots.EMPTY if seat | last_seat - seat < 0 else group[seat]
		if not slot:
			_reader.fail("an empty seat has an update")
			_at = _end + 1
			return

		if word & 1:
			var width := (word >> 2 & 14) + 2
			var spare := 64 - width
			var change := Vector3i(word << spare - 6 >> spare, word << spare - 6 - width >> spare, 0)
			var form := word >> 1 & 3
			if form == Tracks.Turn.WALK and width < WIDE:
				_strides[slot] = _strides[slot] * LEVEL + change
				_axes[slot] = form
				_at += 6 + 2 * width
			elif form == Tracks.Turn.STOP:
				_strides[slot] = Vector3i.ZERO
				_axes[slot] = 0
				_at += 3
			elif form == Tracks.Turn.JUMP and width < WIDE and not word >> 6 + 2 * width & 1:
				_strides[slot] = Vector3i.ZERO
				_axes[slot] = 0
				_steps[slot] += change
				_stepped.append(slot)
				_at += 7 + 2 * width
			else:
				_at += 1
				_tracks.read_turn(slot, _caught_up())
				_at = _reader.at
			continue

		# The word and the place stay one bit before the flag of the next change.
		var properties := _properties[slot]
		while word & 2:
			var index := _uints[word >> 2 & ShortCodes.MASK]
			used = _widths[word >> 2 & ShortCodes.MASK] + 1
			var code := word >> used + 1 & ShortCodes.MASK
			var name := _names[index]
			var old: Variant = properties.get(name)
			if not (_widths[code] and (old is float or old is int)):
				break
			used += _widths[code]
			var value: Variant
			if _precisions[index]:
				var count: float = old / _precisions[index]
				value = (roundi(count) + _differences[code]) * _factors[index] / _divisors[index]
			else:
				value = old + _differences[code]
			properties[name] = value
			_changed.append(slot)
			_changes.resize(_changes.size() + 3)
			_changes[-3] = name
			_changes[-2] = old
			_changes[-1] = value
			_at += used
			word >>= used
			if word & 2:
				word = _bytes.decode_s64(_at >> 3) >> (_at & 7)
		if word & 2:
			_at += 1
			_replicas[slot].read_changes(_caught_up())
			_at = _reader.at
		else:
			_at += 2


## The reader, at this place. It fails if that is past the end.
func _caught_up() -> BitReader:
	_reader.skip(_at - _reader.at)
	return _reader
