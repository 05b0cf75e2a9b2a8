extends RefCounted
## What happened in one frame. It is announced once the whole frame has been applied.

## Whether the frame has a full state.
var is_reset := false
var is_new_zone := false
var is_reload := false
var left: Array[TickholdEntity] = []
var entered: Array[TickholdEntity] = []
## Slots.
var moved := PackedInt32Array()
## The slot of each change.
var changed := PackedInt32Array()
## Three items for each change: a property's name, its old value and its new one.
var changes := []
## Each is an entity, a property's name and a [TickholdEdit].
var edits: Array[Array] = []
## For each entity whose loops were sent, those that it had before.
var old_sounds: Dictionary[TickholdEntity, Dictionary] = {}
var cues: Array[TickholdCue] = []


func add_change(slot: int, property: String, old: Variant, value: Variant) -> void:
	changed.append(slot)
	changes.append_array([property, old, value])
