extends RefCounted
## How a value is encoded: whole, or as a change to the value held.

enum Type { BOOL, INT, FLOAT, VEC3, STRING, NAME, ENTITY, RECORD, LIST, MAP }

const BitReader := preload("bit_reader.gd")
const Shape := preload("shape.gd")
const ShortCodes := preload("short_codes.gd")

## A difference with this many leading zeros is followed by the whole number.
const WHOLE_NUMBER := 11
const REPLACE := 0

var type: Type
## The precision of a number, or 0 for none.
var step := 0.0
## A count of steps times [member factor], over [member divisor], is the number. Dividing where possible makes three
## steps of 0.1 exactly 0.3.
var factor := 1.0
var divisor := 1.0
## Whether it is a whole number of steps, whose changes are sent as differences.
var is_counted: bool

var _key: Shape
var _element: Shape
var _fields: Dictionary[String, Shape] = {}


func _init(json: Dictionary) -> void:
	type = Type[json["type"].to_upper()]
	step = json.get("step", 0.0)
	is_counted = type == Type.INT or (type == Type.FLOAT and step != 0.0)
	if step != 0.0:
		var per_unit := 1.0 / step
		if per_unit == floorf(per_unit):
			divisor = per_unit
		else:
			factor = step
	if json.has("key"):
		_key = Shape.new(json["key"])
	if json.has("of"):
		_element = Shape.new(json["of"])
	for field: Array in json.get("fields", []):
		_fields[field[0]] = Shape.new(field[1])


## Comparing values of two types is an error in GDScript.
static func equal(a: Variant, b: Variant) -> bool:
	return typeof(a) == typeof(b) and a == b


func read(reader: BitReader) -> Variant:
	var value: Variant = null
	match type:
		Type.INT:
			value = reader.sint()
		Type.FLOAT:
			value = _read_float(reader)
		Type.STRING:
			value = reader.text()
		Type.NAME:
			value = reader.name()
		Type.BOOL:
			value = reader.flag()
		Type.VEC3:
			value = Vector3(_read_float(reader), _read_float(reader), _read_float(reader))
		Type.ENTITY:
			if reader.flag():
				value = reader.uint()
		Type.RECORD:
			value = {}
			for field in _fields:
				value[field] = _fields[field].read(reader)
		Type.LIST:
			value = []
			while reader.flag():
				value.append(_element.read(reader))
		Type.MAP:
			value = {}
			while reader.flag():
				var key: Variant = _key.read(reader)
				value[key] = _element.read(reader)
	return value


## Gives the new value, and leaves [param old] as it was. [param edits] receives what happened to each element.
func read_change(reader: BitReader, old: Variant, edits: Array[TickholdEdit]) -> Variant:
	if type == Type.LIST or type == Type.MAP:
		return _read_edits(reader, old, edits)
	if not is_counted:
		return read(reader)
	var zeros := reader.zeros(WHOLE_NUMBER)
	if zeros == WHOLE_NUMBER:
		return read(reader)
	var difference := ShortCodes.difference(reader.bits(3 * zeros + 1))
	if not (old is int or old is float):
		reader.fail("a number that the entity lacks has changed")
		return null
	if type == Type.INT:
		return old + difference
	return (roundi(old / step) + difference) * factor / divisor


func _read_float(reader: BitReader) -> float:
	return reader.sint() * factor / divisor if step != 0.0 and reader.flag() else reader.real()


func _read_edits(reader: BitReader, old: Variant, edits: Array[TickholdEdit]) -> Variant:
	var collection: Variant = type_convert(null, _collection_type())
	if typeof(old) == typeof(collection):
		collection = old.duplicate()
	while reader.flag():
		var op := reader.bits(2)
		if op == REPLACE:
			collection = read(reader)
			continue
		var edit := TickholdEdit.new()
		edit.op = op as TickholdEdit.Op
		edit.key = reader.uint() if type == Type.LIST else _key.read(reader)
		if op != TickholdEdit.Op.REMOVE:
			edit.value = _element.read(reader)
		if type == Type.MAP:
			_edit_map(collection, edit)
		elif edit.key < collection.size() + int(op == TickholdEdit.Op.INSERT):
			_edit_list(collection, edit)
		else:
			reader.fail("an edit is past the end of its list")
		edits.append(edit)
	return collection


func _collection_type() -> Variant.Type:
	return TYPE_ARRAY if type == Type.LIST else TYPE_DICTIONARY


static func _edit_map(map: Dictionary, edit: TickholdEdit) -> void:
	edit.old = map.get(edit.key)
	if edit.op == TickholdEdit.Op.REMOVE:
		map.erase(edit.key)
	else:
		map[edit.key] = edit.value


static func _edit_list(list: Array, edit: TickholdEdit) -> void:
	match edit.op:
		TickholdEdit.Op.SET:
			edit.old = list[edit.key]
			list[edit.key] = edit.value
		TickholdEdit.Op.INSERT:
			list.insert(edit.key, edit.value)
		TickholdEdit.Op.REMOVE:
			edit.old = list.pop_at(edit.key)
