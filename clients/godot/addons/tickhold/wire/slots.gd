extends RefCounted
## Gives each entity that the client holds a slot, which is its index in the arrays of a crowd's loops.
##
## In GDScript a call, or a member of another object, costs as much as ten reads of an array. So what those loops need
## of an entity is kept here as well.

## The slot of no entity.
const EMPTY := 0

## A typed array would check the script of each.
var entities := [null]
var properties: Array[Dictionary] = [{}]
var changed_signals: Array[Signal] = [Signal()]
var in_view := PackedByteArray([0])

var _free: Array[int] = []


## The entity is not yet in view.
func add(entity: TickholdEntity) -> int:
	if _free.is_empty():
		_free.append(entities.size())
		for column: Variant in [entities, properties, changed_signals, in_view]:
			column.resize(_free[0] + 1)
	var slot: int = _free.pop_back()
	entities[slot] = entity
	properties[slot] = entity.properties
	changed_signals[slot] = entity.changed
	return slot


func set_in_view(slot: int, is_in_view: bool) -> void:
	in_view[slot] = int(is_in_view)
	entities[slot].in_view = is_in_view


func remove(slot: int) -> void:
	set_in_view(slot, false)
	entities[slot] = null
	properties[slot] = {}
	_free.append(slot)


## Takes every entity out of view.
func clear() -> void:
	for slot in entities.size():
		if entities[slot]:
			remove(slot)
