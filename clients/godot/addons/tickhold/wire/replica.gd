extends RefCounted
## One entity as the client holds it: the object that a game reads, and what decoding needs beside it.

const BitReader := preload("bit_reader.gd")
const Context := preload("context.gd")
const Field := preload("field.gd")
const Json := preload("../link/json.gd")
const Slots := preload("slots.gd")

var entity: TickholdEntity
var slot := Slots.EMPTY
## True during the frame in which it enters, when its values are not changes.
var is_entering := true
## How many groups seat it. It leaves when a frame ends with none, unless it is loose.
var seats := 0
var is_loose := false
## The kinds, among those that abilities' arguments name, that it belongs to.
var classes: Array[int] = []
## The fields that are not properties, by name.
var runtime := {}

var _context: Context


func _init(context: Context, id: int) -> void:
	_context = context
	entity = TickholdEntity.new(id, context.clock)


func read_kind(reader: BitReader) -> void:
	entity.kind = reader.name()
	classes.clear()
	while reader.flag():
		classes.append(reader.uint())


## Also removes the properties that a reload took out of the layout.
func read_public_fields(reader: BitReader, keeps_owner_fields: bool) -> void:
	read_fields(reader, false)
	if is_entering:
		return
	var unknown := entity.properties.duplicate()
	for field in _context.layout.fields:
		if field.role == Field.Role.PROPERTY and (keeps_owner_fields or not field.owner):
			unknown.erase(field.name)
	for name: String in unknown:
		_remove_property(name)


## Reads every field of one scope, and removes those of that scope that are left out.
func read_fields(reader: BitReader, owner: bool) -> void:
	var fields := _context.layout.fields
	var next := 0
	while true:
		var skipped := reader.item()
		var index := fields.size() if skipped < 0 else next + skipped
		if skipped >= 0 and index >= fields.size():
			reader.fail("a field is not in the layout")
			return
		while next < index and not is_entering:
			if fields[next].owner == owner:
				_remove(fields[next])
			next += 1
		if skipped < 0:
			return
		next = index + 1
		_store(fields[index], fields[index].read(reader))


func read_changes(reader: BitReader) -> void:
	var fields := _context.layout.fields
	while reader.flag():
		var index := reader.uint()
		if index >= fields.size():
			reader.fail("a field is not in the layout")
			return
		var field := fields[index]
		var is_property := field.role == Field.Role.PROPERTY
		var edits: Array[TickholdEdit] = []
		_store(field, field.read_change(reader, (entity.properties if is_property else runtime).get(field.name), edits))
		if is_property:
			for edit in edits:
				_context.events.edits.append([entity, field.name, edit])


## Drops what only a pet's owner gets.
func disown() -> void:
	entity.owned = false
	for field in _context.layout.fields:
		if field.owner:
			_remove(field)


func _store(field: Field, value: Variant) -> void:
	if field.role != Field.Role.PROPERTY:
		runtime[field.name] = value
		_publish(field)
		return
	var properties := entity.properties
	if not is_entering:
		var old: Variant = properties.get(field.name)
		if Field.equal(old, value) and properties.has(field.name):
			return
		_context.events.add_change(slot, field.name, old, value)
	properties[field.name] = value


func _remove(field: Field) -> void:
	if field.role == Field.Role.PROPERTY:
		_remove_property(field.name)
	elif runtime.erase(field.name):
		_publish(field)


func _remove_property(name: String) -> void:
	if entity.properties.has(name):
		_context.events.add_change(slot, name, entity.properties[name], null)
		entity.properties.erase(name)


## Shows one of the runtime's fields on the entity.
func _publish(field: Field) -> void:
	match field.role:
		Field.Role.EFFECTS:
			entity.effects = runtime.get("effects", {}).merged(runtime.get("own effects", {}), true)
		Field.Role.COOLDOWNS:
			entity.cooldowns = runtime.get(field.name, {})
		Field.Role.SOUNDS:
			_context.events.old_sounds.get_or_add(entity, entity.sounds)
			entity.sounds = runtime.get(field.name, {})
		Field.Role.ABILITIES:
			var descriptions: Dictionary = runtime.get(field.name, {})
			entity.abilities = {}
			for name: String in descriptions:
				entity.abilities[name] = Json.parse(descriptions[name])
