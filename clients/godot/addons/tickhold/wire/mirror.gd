extends RefCounted
## Applies frames, in order, to a copy of what the player may see. It knows nothing of sockets or time.

enum Follow { STATE, CHANGES }

const BitReader := preload("bit_reader.gd")
const Context := preload("context.gd")
const Cues := preload("cues.gd")
const Events := preload("events.gd")
const Json := preload("../link/json.gd")
const Layout := preload("layout.gd")
const Replica := preload("replica.gd")
const Roster := preload("roster.gd")

## No zlib stream unpacks to more than this many times its length.
const INFLATION_MAX := 1032

var context := Context.new()
var roster := Roster.new(context)
var followed: Dictionary[String, TickholdEntity] = {}
## The player, once it has been sent.
var mine: Replica
var game := {"name": "", "viewer": {}, "tables": {}}
var zone := ""
var map: TickholdMap
var mesh: TickholdMesh

var _game_text := ""
var _names: Dictionary[int, String] = {}
var _followed_replicas: Dictionary[String, Replica] = {}


## Whether the player has left this zone, and the next has yet to send it.
func is_travelling() -> bool:
	return mine != null and mine.seats == 0 and not mine.is_loose


## Leaves what happened in the context's events, and gives why the frame cannot be read, or nothing. After an error
## the mirror is of no further use.
func apply(frame: PackedByteArray, is_first_of_link: bool) -> String:
	var reader := BitReader.new(frame, _names)
	var events := Events.new()
	context.events = events
	reader.skip(1)
	if reader.flag():
		_read_names(reader)
	events.is_reset = reader.flag()
	if events.is_reset:
		_read_reset(reader, is_first_of_link)
	else:
		context.clock.tick += 1
	roster.read(reader)
	if reader.flag():
		mine = roster.held(reader, roster.my_id)
		mine.read_fields(reader, true)
	if reader.flag():
		roster.held(reader, roster.my_id).read_changes(reader)
	_read_pets(reader)
	_read_followed(reader)
	while reader.flag():
		events.cues.append(Cues.read(reader, context.clock.tick))
	roster.finish_frame()
	events.cues.append_array(Cues.missed_loops(events.old_sounds, events.cues, context.clock.tick))
	if mine == null:
		reader.fail("the first frame has no player")
	return reader.error


func _read_names(reader: BitReader) -> void:
	while reader.flag():
		var number := reader.uint()
		_names[number] = reader.text()
	reader.align()
	reader.skip(2)


func _read_reset(reader: BitReader, is_first_of_link: bool) -> void:
	context.clock.tick = reader.uint()
	roster.reset(reader.uint())
	var has_arrived := reader.flag()
	var game_text := _read_document(reader)
	var zone_text := _read_document(reader)
	var layout_text := _read_document(reader)
	var old_zone := zone
	var is_edited := game_text != "" and game_text != _game_text
	if is_edited:
		_game_text = game_text
		game = Json.parse(game_text)
	if zone_text:
		_set_zone(JSON.parse_string(zone_text))
	if layout_text:
		context.layout = Layout.new(JSON.parse_string(layout_text))
		context.clock.tick_rate = context.layout.tick_rate
	context.events.is_new_zone = zone != old_zone or (has_arrived and not is_first_of_link)
	context.events.is_reload = mine != null and (is_edited or (layout_text != "" and not has_arrived))


func _set_zone(json: Dictionary) -> void:
	zone = json["name"]
	var packed: Dictionary = json["map"] if json["map"] else {}
	mesh = TickholdMesh.new(packed) if packed.has("polygons") else null
	map = TickholdMap.new(packed) if packed.has("walls") else null


## JSON, or nothing if it has not changed.
func _read_document(reader: BitReader) -> String:
	var length := reader.item()
	if length < 0:
		return ""
	reader.align()
	var size := reader.bits(32)
	var stream := reader.slice(maxi(0, length - 4))
	var unpacked := PackedByteArray()
	if size > 0 and size <= INFLATION_MAX * stream.size():
		unpacked = stream.decompress(size, FileAccess.COMPRESSION_DEFLATE)
	if unpacked.is_empty() or unpacked.size() != size:
		reader.fail("a document cannot be unpacked")
		return ""
	return unpacked.get_string_from_utf8()


func _read_pets(reader: BitReader) -> void:
	var disowned: Array[Replica] = []
	if context.events.is_reset:
		disowned.assign(roster.replicas.values().filter(func(one: Replica) -> bool: return one.entity.owned))
	while reader.flag():
		var id := reader.uint()
		var is_whole := reader.flag()
		if is_whole:
			var pet := roster.held(reader, id)
			disowned.erase(pet)
			pet.entity.owned = true
			pet.read_fields(reader, true)
		if reader.flag():
			roster.held(reader, id).read_changes(reader)
		elif not is_whole and roster.replicas.has(id):
			disowned.append(roster.replicas[id])
	for replica in disowned:
		replica.disown()


func _read_followed(reader: BitReader) -> void:
	var gone: Dictionary = followed.duplicate() if context.events.is_reset else {}
	while reader.flag():
		var kind := reader.name()
		var key := reader.text()
		var address := kind + "/" + key
		var op := reader.bits(2)
		if op == Follow.STATE:
			_read_followed_state(reader, address, kind, key)
			gone.erase(address)
		elif op == Follow.CHANGES and followed.has(address):
			_followed_replicas[address].read_changes(reader)
		elif op == Follow.CHANGES:
			reader.fail("an entity is not followed")
		elif followed.has(address):
			gone[address] = followed[address]
	for address: String in gone:
		context.slots.remove(_followed_replicas[address].slot)
		followed.erase(address)
		_followed_replicas.erase(address)


func _read_followed_state(reader: BitReader, address: String, kind: String, key: String) -> void:
	var replica: Replica = _followed_replicas.get_or_add(address, Replica.new(context, 0))
	if replica.is_entering:
		replica.slot = context.slots.add(replica.entity)
		context.slots.set_in_view(replica.slot, true)
	replica.entity.id = reader.uint()
	replica.entity.kind = kind
	replica.entity.key = key
	replica.read_public_fields(reader, false)
	replica.is_entering = false
	followed[address] = replica.entity
