class_name TickholdClient
extends Node
## A player's link to a tickhold game. It lasts through travel, reloads and reconnection.
##
## A tick's signals are emitted after the whole tick has been applied. Vectors are in the server's axes, with z up.

## The player and its surroundings are in.
signal joined
## An entity came into view with all its values, or was in view at login.
signal entered(entity: TickholdEntity)
signal left(entity: TickholdEntity)
## An entity's [member TickholdEntity.pos] differs from the tick before.
signal moved(entity: TickholdEntity)
## Another property does, also on a followed entity. [code]null[/code] stands for one that it lacks.
signal changed(entity: TickholdEntity, property: String, old: Variant, value: Variant)
## One element of a list or a map changed. A collection that is sent whole emits only [signal changed].
signal edited(entity: TickholdEntity, property: String, edit: TickholdEdit)
signal cued(cue: TickholdCue)
## The last signal of each tick.
signal ticked(tick: int)
## The player is in another zone or instance, or in its first.
signal zone_changed(zone: String)
## The game was reloaded: [member map], [member tables] and [member viewer] may be new.
signal reloaded
## The link dropped, and the client is trying to get it back.
signal disconnected
signal reconnected
## The session is over, or the login failed. Every entity has left.
signal closed(reason: TickholdError)
## [method poll] has read what had arrived.
signal polled

const Events := preload("wire/events.gd")
const Http := preload("link/http.gd")
const Mirror := preload("wire/mirror.gd")
const Playhead := preload("motion/playhead.gd")
const Replica := preload("wire/replica.gd")
const Session := preload("link/session.gd")
const Slots := preload("wire/slots.gd")
const Walker := preload("motion/walker.gd")

## A game that has asked for no position in this long is taken to show the present.
const PICTURE_AGE_MAX_MS := 100.0
## How long a reply waits for a travelling player, whose destination may be down.
const ARRIVAL_MS := 5_000.0

## The server's address.
@export var url := "http://127.0.0.1:7777"
## If it is off, the player is drawn as late as any other entity.
@export var predict := true

## Logs the account in; keep it as secret as a password. With none, the player is a new guest, whose token this becomes.
var token := ""
## For tokens that expire: a function, which may be a coroutine, that gives one for each login.
var token_source: Callable
## The id of the character to play, or 0 for the one that played last.
var character := 0
## For a server whose certificate the system does not trust.
var tls: TLSOptions
## Gives a new [TickholdSocket] for each link.
var make_socket: Callable = _new_socket
## Gives the time in milliseconds.
var clock: Callable = _real_time
var account := TickholdAccount.new(self)
var assets := TickholdAssets.new(self)

## The player's entity, which is [code]null[/code] before [signal joined] and after [signal closed].
var me: TickholdEntity:
	get:
		return _mirror.mine.entity if _mirror.mine else null
## All that the player sees, by id.
var entities: Dictionary[int, TickholdEntity]:
	get:
		return _mirror.roster.entities
## The shared entities that the player follows, by "kind/key".
var followed: Dictionary[String, TickholdEntity]:
	get:
		return _mirror.followed
var game_name: String:
	get:
		return _mirror.game["name"]
## The game's [code][viewer][/code] hints.
var viewer: Dictionary:
	get:
		return _mirror.game["viewer"]
## The public columns, by table, key and column.
var tables: Dictionary:
	get:
		return _mirror.game["tables"]
var zone: String:
	get:
		return _mirror.zone
## The zone's tiles and walls, or [code]null[/code].
var map: TickholdMap:
	get:
		return _mirror.map
## The floors of a zone that is a 3D level, or [code]null[/code].
var mesh: TickholdMesh:
	get:
		return _mirror.mesh
## The zone's view radius.
var view: float:
	get:
		return _mirror.context.layout.view
var tick: int:
	get:
		return _mirror.context.clock.tick
var tick_rate: float:
	get:
		return _mirror.context.clock.tick_rate
## False before the login, while reconnecting, and after the session.
var connected: bool:
	get:
		return _session != null and _session.is_up
var bytes_received: int:
	get:
		return _session.bytes_received if _session else 0

var _mirror := Mirror.new()
var _playhead := Playhead.new()
var _session: Session
var _walker: Walker
var _has_joined := false
## The time of the last poll, for which all positions are given, and the tick at which others are then drawn.
var _now := 0.0
var _drawn_tick := 0.0
## The same two, when another entity's position was last asked.
var _pictured_at := -INF
var _pictured_tick := 0.0


func _init() -> void:
	# The link must outlast a pause menu, and other nodes must see this frame's state.
	process_mode = Node.PROCESS_MODE_ALWAYS
	process_priority = -2


func _process(_delta: float) -> void:
	poll()


## Logs in, and gives [code]null[/code] once the player and its surroundings are in. It leaves any earlier session.
func join() -> TickholdError:
	leave()
	if Http.origin_of(url).is_empty():
		var refusal := Http.unreachable(url)
		closed.emit(refusal)
		return refusal
	_session = Session.new()
	_session.token = token
	_session.token_source = token_source
	_session.character = character
	_session.tls = tls
	_session.make_socket = make_socket
	_session.welcomed.connect(func(issued: String) -> void: token = issued)
	_session.frame_received.connect(_apply)
	_session.frame_applied.connect(_announce)
	_session.dropped.connect(_on_dropped)
	_session.ended.connect(_on_ended)
	_walker = Walker.new(_mirror, _session, _playhead, clock, predict)
	_session.start(Http.origin_of(url), clock.call())
	return await _session.login_ended


## Logs out at once.
func leave() -> void:
	if _session:
		_session.leave()


## Reads what has arrived. The node does this in each frame while it is in the tree. Within a listener it reads nothing.
func poll() -> void:
	# A listener may join anew, and these must live until their calls have been answered.
	var session := _session
	var walker := _walker
	_now = clock.call()
	if session and walker:
		session.poll(_now)
	_drawn_tick = _playhead.time(_now)
	polled.emit()


## Uses an ability. By the time it returns, the changes that it made are in. A repeat of a key given as [param once]
## does not run, and gets the first reply. An argument that is [code]null[/code] takes its default.
func use(ability: String, args: Dictionary = {}, once: String = "") -> TickholdReply:
	if _session == null:
		return TickholdReply.failure(TickholdError.CLOSED, "the client has not joined a game")
	var options := {}
	if me and me.abilities.get(ability, {}).get("rewind"):
		var now: float = clock.call()
		options["seen"] = minf(tick, _pictured_tick if now - _pictured_at < PICTURE_AGE_MAX_MS else _playhead.time(now))
	if once:
		options["once"] = once
	var reply := await _walker.use(ability, args, options)
	# What a call changed on a player that it sent travelling comes with the next zone's first frame.
	var deadline := _now + ARRIVAL_MS
	while reply.ok and _mirror.is_travelling() and _now < deadline:
		await polled
	return reply


## Sets the player's course, by the ability that [code][viewer] move[/code] names, or else [code]walk[/code]. Zero
## stops it. The direction that it already has is not sent again, so this may be called in every frame. If it is
## awaited, it gives the refusal or [code]null[/code].
func walk(direction: Vector2) -> TickholdError:
	if _session == null:
		return TickholdError.new(TickholdError.CLOSED, "the client has not joined a game")
	return await _walker.walk(direction)


## Where to draw an entity in this frame: between its last positions, a little behind the server. The player's own
## walking is predicted, and so is a little ahead.
func position_of(entity: TickholdEntity) -> Vector3:
	var slot: int = _mirror.roster.slots_by_id.get(entity.id, Slots.EMPTY)
	if slot == Slots.EMPTY:
		return entity.pos
	if entity.id == _mirror.roster.my_id:
		return _walker.position(_now)
	_pictured_at = _now
	_pictured_tick = _drawn_tick
	return _mirror.context.trails.drawn_at(slot, _drawn_tick)


## What [method position_of] gives for each of some entities, in less time.
func positions_of(some: Array) -> PackedVector3Array:
	var slots := _mirror.roster.slots_by_id
	var trails := _mirror.context.trails
	var my_id := _mirror.roster.my_id
	var positions := PackedVector3Array()
	for index in some.size():
		var id: int = some[index].id
		if id == my_id or id not in slots:
			positions.append(position_of(some[index]))
			continue
		_pictured_at = _now
		_pictured_tick = _drawn_tick
		positions.append(trails.drawn_at(slots[id], _drawn_tick))
	return positions


## Whether an entity is of a kind. Derived kinds count for any kind that an argument of the player's abilities names.
func is_kind(entity: TickholdEntity, kind: String) -> bool:
	var replica: Replica = _mirror.roster.replicas.get(entity.id)
	if replica and replica.classes:
		for ability: Dictionary in me.abilities.values():
			for argument: Dictionary in ability["args"].values():
				if argument["type"] == kind and replica.classes.has(argument.get("class", -1)):
					return true
	return entity.kind == kind


## The entities in view of which [method is_kind] is true.
func entities_of(kind: String) -> Array[TickholdEntity]:
	var found: Array[TickholdEntity] = []
	found.assign(entities.values().filter(is_kind.bind(kind)))
	return found


## The one of those that is nearest to the player, other than itself, or [code]null[/code].
func nearest(kind: String) -> TickholdEntity:
	var best: TickholdEntity = null
	for entity in entities_of(kind):
		if entity != me and (best == null or entity.pos.distance_to(me.pos) < best.pos.distance_to(me.pos)):
			best = entity
	return best


## A release export cannot compile [code]TickholdSocket.new[/code] as a callable.
static func _new_socket() -> TickholdSocket:
	return TickholdSocket.new()


static func _real_time() -> float:
	return Time.get_ticks_usec() / 1000.0


func _apply(frame: PackedByteArray, is_first_of_link: bool) -> void:
	var problem := _mirror.apply(frame, is_first_of_link)
	if problem:
		_session.end(TickholdError.new(TickholdError.BAD_FRAME, "the server's message could not be read: " + problem))
		return
	_playhead.observe(tick, tick_rate, _now)
	_drawn_tick = _playhead.time(_now)
	_walker.observe(_now)


func _announce(is_first_of_link: bool) -> void:
	var session := _session
	var events := _mirror.context.events
	var slots := _mirror.context.slots
	if events.is_reset:
		_walker.resume()
	if is_first_of_link and _has_joined:
		reconnected.emit()
	if events.is_new_zone and session.is_up:
		zone_changed.emit(zone)
	if events.is_reload and session.is_up:
		reloaded.emit()
	_announce_entities(events, slots)
	if not _has_joined and session.is_up:
		_has_joined = true
		joined.emit()
		session.login_ended.emit(null)
	for cue in events.cues:
		var source: TickholdEntity = followed.get(cue.from) if cue.from else entities.get(cue.entity)
		if session.is_up:
			cued.emit(cue)
		if source:
			source.cued.emit(cue)
	if session.is_up:
		ticked.emit(tick)


## An entity's last step may be the one that took it out of view, and a listener may end the session.
## [method Object.emit_signal] is faster than naming a signal, which makes a [Signal] each time.
func _announce_entities(events: Events, slots: Slots) -> void:
	var held := slots.entities
	var in_view := slots.in_view
	for entity in events.left:
		left.emit(entity)
	for entity in events.entered:
		if entity.in_view:
			entered.emit(entity)
	if moved.has_connections():
		for slot in events.moved:
			if in_view[slot]:
				emit_signal(&"moved", held[slot])
	for edit in events.edits:
		if edit[0].in_view:
			edited.emit(edit[0], edit[1], edit[2])
	var changes := events.changes
	var own_signals := slots.changed_signals
	var at := 0
	for slot in events.changed:
		if in_view[slot]:
			emit_signal(&"changed", held[slot], changes[at], changes[at + 1], changes[at + 2])
			if in_view[slot]:
				own_signals[slot].emit(changes[at], changes[at + 1], changes[at + 2])
		at += 3


func _on_dropped() -> void:
	_walker.drop()
	disconnected.emit()


func _on_ended(reason: TickholdError) -> void:
	var gone := entities.values()
	_mirror.context.slots.clear()
	_has_joined = false
	_mirror = Mirror.new()
	_playhead = Playhead.new()
	for entity: TickholdEntity in gone:
		left.emit(entity)
	closed.emit(reason)
