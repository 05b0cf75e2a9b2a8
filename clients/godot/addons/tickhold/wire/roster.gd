extends RefCounted
## The entities in view, and the seats that they have in the client's groups.

const BitReader := preload("bit_reader.gd")
const Context := preload("context.gd")
const Replica := preload("replica.gd")
const Slots := preload("slots.gd")
const Tracks := preload("tracks.gd")
const Updates := preload("updates.gd")

const SEATS_MAX := 1 << 24

var entities: Dictionary[int, TickholdEntity] = {}
var replicas: Dictionary[int, Replica] = {}
var slots_by_id: Dictionary[int, int] = {}
var my_id := -1

var _context: Context
var _tracks: Tracks
var _by_slot: Array[Replica] = [null]
## Each has the slot in each of its seats.
var _groups: Array[PackedInt32Array] = []
## Those that entered or lost a seat in this frame.
var _reseated: Array[Replica] = []


func _init(context: Context) -> void:
	_context = context
	_tracks = Tracks.new(context)


## Starts again for a full state. Entities that it names again keep their objects.
func reset(player: int) -> void:
	my_id = player
	_groups.clear()
	for replica: Replica in replicas.values():
		replica.seats = 0
		replica.is_loose = false
		# Another zone counts ticks differently.
		_context.trails.reset(replica.slot, replica.entity.pos)
		_reseated.append(replica)


## Reads the parts of a frame from its release to its batches.
func read(reader: BitReader) -> void:
	if reader.flag():
		_release()
	while reader.flag():
		_let_go(replicas.get(reader.uint()))
	while reader.flag():
		_drop_group(reader)
	if reader.flag():
		Updates.new(reader, _context, _tracks, _by_slot).read(_groups)
	while reader.flag():
		_read_seating(reader)
	_tracks.move(0)
	while reader.flag():
		_read_batch(reader)


## The entity with an id. If there is none, the frame fails.
func held(reader: BitReader, id: int) -> Replica:
	if not replicas.has(id):
		reader.fail("an entity is not held")
		return Replica.new(_context, id)
	return replicas[id]


## Decides who entered and left, now that moves between groups are complete.
func finish_frame() -> void:
	for replica in _reseated:
		var entity := replica.entity
		if replica.seats > 0 and replica.is_entering:
			replica.is_entering = false
			_context.slots.set_in_view(replica.slot, true)
			entities[entity.id] = entity
			_context.events.entered.append(entity)
		# The player has no seat while it travels, and is still the same object when it arrives.
		elif replica.seats == 0 and not replica.is_loose and entity.id != my_id:
			_remove(replica)
			if entities.erase(entity.id):
				_context.events.left.append(entity)
	_reseated.clear()


func _add(id: int) -> void:
	var replica := Replica.new(_context, id)
	replica.slot = _context.slots.add(replica.entity)
	if replica.slot >= _by_slot.size():
		_by_slot.resize(2 * replica.slot)
		_tracks.resize(2 * replica.slot)
	_by_slot[replica.slot] = replica
	replicas[id] = replica
	slots_by_id[id] = replica.slot
	_reseated.append(replica)


func _remove(replica: Replica) -> void:
	if replicas.erase(replica.entity.id):
		slots_by_id.erase(replica.entity.id)
		_context.slots.remove(replica.slot)
		_by_slot[replica.slot] = null


## Drops every group, and keeps their entities.
func _release() -> void:
	for group in _groups:
		for slot in group:
			if slot != Slots.EMPTY:
				_by_slot[slot].seats = 0
				_by_slot[slot].is_loose = true
				_tracks.stop(slot)
	_groups.clear()


## Makes an entity leave, unless it takes a seat in this frame.
func _let_go(replica: Replica) -> void:
	if replica and replica.is_loose:
		replica.is_loose = false
		_reseated.append(replica)


func _drop_group(reader: BitReader) -> void:
	var index := reader.uint()
	var group := _group(reader, index)
	if reader.error:
		return
	for seat in group.size():
		_seat(group, seat, null)
	_groups[index] = _groups[-1]
	_groups.pop_back()


func _group(reader: BitReader, index: int) -> PackedInt32Array:
	if index >= _groups.size():
		reader.fail("a group is not held")
		return []
	return _groups[index]


func _read_seating(reader: BitReader) -> void:
	var index := reader.item()
	if index < 0:
		index = _groups.size()
		_groups.append(PackedInt32Array())
	var group := _group(reader, index)
	while reader.flag():
		var seat := reader.uint()
		if seat >= SEATS_MAX:
			reader.fail("a group has too many seats")
			return
		if seat >= group.size():
			group.resize(seat + 1)
		_seat(group, seat, _read_occupant(reader) if reader.flag() else null)
	while group and group[-1] == Slots.EMPTY:
		group.resize(group.size() - 1)


func _read_occupant(reader: BitReader) -> Replica:
	var id := reader.uint()
	var has_state := reader.flag()
	if has_state and not replicas.has(id):
		_add(id)
	var replica := held(reader, id)
	if has_state:
		replica.read_kind(reader)
		_tracks.stop(replica.slot)
		_tracks.set_steps(replica.slot, Vector3i(reader.sint(), reader.sint(), reader.sint()))
		# The owner fields of the player and its pets come separately.
		replica.read_public_fields(reader, id == my_id or replica.entity.owned)
	if reader.flag():
		_tracks.read_turn(replica.slot, reader)
	replica.is_loose = false
	return replica


## Reads the positions and changes of some entities, as a client gets them while it is over its budget.
func _read_batch(reader: BitReader) -> void:
	var period := reader.uint()
	var count := reader.uint()
	var least := PackedInt64Array()
	var widths := PackedInt64Array()
	for column in 4:
		least.append(reader.sint())
		widths.append(reader.bits(6))
	while count > 0 and reader.error.is_empty():
		count -= 1
		var replica := held(reader, least[0] + reader.bits(widths[0]))
		if reader.flag():
			var x := least[1] + reader.bits(widths[1])
			var y := least[2] + reader.bits(widths[2])
			_tracks.set_steps(replica.slot, Vector3i(x, y, least[3] + reader.bits(widths[3])))
		replica.read_changes(reader)
	_tracks.move(period)


func _seat(group: PackedInt32Array, seat: int, replica: Replica) -> void:
	var old := _by_slot[group[seat]]
	if old:
		old.seats -= 1
		_reseated.append(old)
	if replica:
		replica.seats += 1
	group[seat] = replica.slot if replica else Slots.EMPTY
