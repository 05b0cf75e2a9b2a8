extends RefCounted
## How a zone's frames are encoded.

const Field := preload("field.gd")
const Shape := preload("shape.gd")
const ShortCodes := preload("short_codes.gd")

## A move of more than this share of the view radius in one tick is a teleport, and is not drawn as motion.
const LEAP := 0.25

var tick_rate: float
var view: float
var leap: float
## The precision of positions.
var coordinate: Shape
var fields: Array[Field] = []
## By each index that a short code gives, for the properties whose changes are sent as differences. Any other name here
## is empty.
var number_names := PackedStringArray()
var precisions := PackedFloat64Array()
var factors := PackedFloat64Array()
var divisors := PackedFloat64Array()


func _init(json: Dictionary = {"tickRate": 20, "view": 0, "step": 0, "fields": []}) -> void:
	tick_rate = json["tickRate"]
	view = json["view"]
	leap = view * LEAP
	coordinate = Shape.new({"type": "float", "step": json["step"]})
	for description: Dictionary in json["fields"]:
		fields.append(Field.new(description))
	for field: Field in fields.slice(0, ShortCodes.TOO_LONG):
		number_names.append(field.name if field.role == Field.Role.PROPERTY and field.is_counted else "")
		precisions.append(field.step)
		factors.append(field.factor)
		divisors.append(field.divisor)
	number_names.resize(ShortCodes.TOO_LONG + 1)
