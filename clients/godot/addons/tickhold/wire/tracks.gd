extends RefCounted
## The positions of the entities in view as they are sent: a count of steps, and the stride that each tick adds.
##
## The arrays are by slot. The slot of no entity is always at rest.

enum Turn { STOP, JUMP, WALK, CLIMB }

const BitReader := preload("bit_reader.gd")
const Context := preload("context.gd")

const WIDEST_CODE := 7

## How many axes it moves along in each tick: 0, 2 or 3.
var axes := PackedByteArray([0])
## These wrap at 32 bits, as on the wire.
var steps: Array[Vector3i] = [Vector3i.ZERO]
var strides: Array[Vector3i] = [Vector3i.ZERO]
## The slots whose steps have been set since [method move].
var stepped := PackedInt32Array()

var _context: Context
var _entities: Array
var _in_view: PackedByteArray
var _positions := PackedVector3Array([Vector3.ZERO])


func _init(context: Context) -> void:
	_context = context
	_entities = context.slots.entities
	_in_view = context.slots.in_view


func resize(slots: int) -> void:
	for column: Variant in [axes, steps, strides, _positions]:
		column.resize(slots)


func stop(slot: int) -> void:
	strides[slot] = Vector3i.ZERO
	axes[slot] = 0


func read_turn(slot: int, reader: BitReader) -> void:
	var form := reader.bits(2)
	if form == Turn.STOP:
		stop(slot)
		return
	var code := reader.bits(3)
	var width := 32 if code == WIDEST_CODE else 2 * code + 2
	var half := 1 << width - 1
	var change := Vector3i((reader.bits(width) ^ half) - half, (reader.bits(width) ^ half) - half, 0)
	if form == Turn.CLIMB or (form == Turn.JUMP and reader.flag()):
		change.z = (reader.bits(width) ^ half) - half
	if form == Turn.JUMP:
		stop(slot)
		set_steps(slot, steps[slot] + change)
		return
	strides[slot] += change
	if form == Turn.WALK:
		strides[slot].z = 0
	axes[slot] = form


## An entity that is entering is there at once, and any other after [method move].
func set_steps(slot: int, to: Vector3i) -> void:
	steps[slot] = to
	if _in_view[slot]:
		stepped.append(slot)
		return
	_positions[slot] = _position(to)
	_entities[slot].pos = _positions[slot]
	_context.trails.reset(slot, _positions[slot])


## Moves the entities that have stepped. [param period] is that of the batch that had their steps, or 0 if none did.
func move(period: int) -> void:
	var coordinate := _context.layout.coordinate
	var is_rounded := coordinate.step != 0.0
	var factor := coordinate.factor
	var divisor := coordinate.divisor
	var moved := PackedInt32Array()
	for slot in stepped:
		var to := Vector3(steps[slot]) * factor / divisor if is_rounded else _position(steps[slot])
		if to != _positions[slot]:
			_positions[slot] = to
			_entities[slot].pos = to
			moved.append(slot)
	_context.trails.add_legs(moved, _positions, _context.clock.tick, period, _context.layout.leap)
	_context.events.moved.append_array(moved)
	stepped.clear()


func _position(at: Vector3i) -> Vector3:
	var coordinate := _context.layout.coordinate
	if coordinate.step != 0.0:
		return Vector3(at) * coordinate.factor / coordinate.divisor
	var floats := PackedInt32Array([at.x, at.y, at.z]).to_byte_array().to_float32_array()
	return Vector3(floats[0], floats[1], floats[2])
