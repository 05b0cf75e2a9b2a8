extends RefCounted
## Where entities are drawn: along their latest moves, each spread over the ticks until the next is due.
##
## A move is a leg. Each entity has a slot, and each slot has a ring of legs in the arrays below.

## Drawing runs under two ticks behind. It is a power of two.
const RING_SIZE := 4
## A thinned entity's move is drawn over this many periods, so that it does not halt if the next comes late.
const STRETCH := 1.5
## A thinned entity's move is a jump if it is over a leap for each time that this many ticks go into its leg.
const TICKS_PER_LEAP := 8.0
const LEVEL := Vector3(1, 1, 0)

## By slot.
var _newest := PackedInt32Array()
## By leg. The first two are in ticks.
var _starts := PackedFloat64Array()
var _lengths := PackedFloat64Array()
var _froms := PackedVector3Array()
var _tos := PackedVector3Array()


## Puts an entity at rest, and forgets its moves.
func reset(slot: int, pos: Vector3) -> void:
	if slot >= _newest.size():
		_newest.resize(2 * slot + 1)
		for legs: Variant in [_starts, _lengths, _froms, _tos]:
			legs.resize(RING_SIZE * _newest.size())
	var leg := RING_SIZE * slot
	_newest[slot] = leg
	_starts[leg] = -INF
	_lengths[leg] = 1.0
	_tos[leg] = pos


## Notes that some entities moved to their [param positions], which are by slot, in [param tick]. [param period] is
## that of the batch that had them, or 0 if none did. A move longer than [param leap] is shown at once.
func add_legs(slots: PackedInt32Array, positions: PackedVector3Array, tick: int, period: int, leap: float) -> void:
	var start := tick - 1.0
	var usual_length := period * STRETCH if period > 1 else 1.0
	for slot in slots:
		var leg := _newest[slot]
		var from := _tos[leg]
		var to := positions[slot]
		var distance := ((to - from) * LEVEL).length()
		var length := usual_length
		if start < _starts[leg] + _lengths[leg]:
			# An entity that is no longer thinned catches up over some ticks.
			length = maxf(length, _lengths[leg] - (start - _starts[leg]) / 2.0)
			from = drawn_at(slot, start)
		if distance > leap and distance > leap * length / TICKS_PER_LEAP:
			from = to
			length = 1.0
		elif period and distance:
			# A thinned entity does not dash to make up for a silence.
			length = maxf(length, minf(start - _starts[leg], TICKS_PER_LEAP * distance / leap))
		leg = RING_SIZE * slot + (leg + 1 & RING_SIZE - 1)
		_newest[slot] = leg
		_starts[leg] = start
		_lengths[leg] = length
		_froms[leg] = from
		_tos[leg] = to


## [param time] is a tick, with its fraction.
func drawn_at(slot: int, time: float) -> Vector3:
	var leg := _newest[slot]
	for _older in RING_SIZE - 1:
		if _starts[leg] <= time:
			break
		leg = RING_SIZE * slot + (leg - 1 & RING_SIZE - 1)
	var share := (time - _starts[leg]) / _lengths[leg]
	return _froms[leg].lerp(_tos[leg], maxf(0.0, share)) if share < 1.0 else _tos[leg]
