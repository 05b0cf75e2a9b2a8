extends RefCounted
## Keeps a player logged in: hello, calls and replies, redirects, silence and reconnecting.

## The listener applies the frame, and calls [method end] if it cannot.
signal frame_received(frame: PackedByteArray, is_first_of_link: bool)
## The frame has been applied, and calls may be made.
signal frame_applied(is_first_of_link: bool)
signal welcomed(token: String)
signal dropped
signal ended(reason: TickholdError)
## For whoever awaits the first login. The client emits it with [code]null[/code] once it has announced the player.
signal login_ended(refusal: TickholdError)

## How far the first login has come.
enum Stage { NEW, REDIRECTED, PLAYING }

const Calls := preload("calls.gd")
const Http := preload("http.gd")
const Json := preload("json.gd")

const PROTOCOL := 2
const SOCKET_PATH := "/tickhold/socket"
const NOTICE_START := 0x7B
## Close codes after which logging in again may work.
const PASSING: Array[String] = ["slow", "restart", "busy", "timeout"]
const SILENCE_MS := 10_000.0
const OPENING_MS := 5_000.0
const PING_MS := 3_000.0
const FIRST_LOGIN_MS := 30_000.0
const RETRY_MS_MIN := 50.0
const RETRY_MS_MAX := 2_000.0
## A longer time between two polls counts as this long, so that a game that froze does not blame the server.
const POLL_GAP_MS_MAX := 1_000.0

var token := ""
## If it is set, it is asked for the token at each login. It may be a coroutine.
var token_source: Callable
var character := 0
var tls: TLSOptions
var make_socket: Callable
var bytes_received := 0
## Whether this link has delivered a full state.
var is_up := false
## Why it is over, once it is.
var end_reason: TickholdError

var _origin: String
## The first address, the node that last let it in, and the others that that node named.
var _addresses: Array[String] = []
var _url := ""
var _socket: TickholdSocket
var _is_open := false
var _is_reading := false
var _has_greeted := false
var _stage := Stage.NEW
## Links tried since the last that worked.
var _attempts := 0
var _failures := 0
var _calls := Calls.new()
## Milliseconds since the session began, by which the other times are counted.
var _now := 0.0
var _polled_at := INF
var _pinged_at := 0.0
var _heard_at := 0.0
var _retry_at := INF


func start(origin: String, now: float) -> void:
	_origin = origin
	_addresses = [origin]
	_polled_at = now
	_open(origin)


## [param now] is in milliseconds.
func poll(now: float) -> void:
	# A poll from a listener would read later frames before this one has been announced.
	if end_reason or _is_reading:
		return
	_now += clampf(now - _polled_at, 0.0, POLL_GAP_MS_MAX)
	_polled_at = now
	if _socket:
		_is_reading = true
		_read(_socket)
		_is_reading = false
	elif _now >= _retry_at:
		_open(_url)
	if _stage != Stage.PLAYING and _now > FIRST_LOGIN_MS:
		end(TickholdError.new(TickholdError.TIMEOUT, "the login took too long"))
	if _socket and _now - _heard_at > (SILENCE_MS if _has_greeted else OPENING_MS):
		_lose(TickholdError.new(TickholdError.UNREACHABLE, "the server does not answer"))
	if _has_greeted and _now - _pinged_at >= PING_MS:
		_pinged_at = _now
		_socket.send('{"ping":{}}')
	if not is_up:
		_calls.fail(_now - SILENCE_MS, TickholdError.OFFLINE, "there is no link; the call was not sent")


func request(ability: String, args: Dictionary, options: Dictionary) -> TickholdReply:
	if end_reason:
		return TickholdReply.failure(TickholdError.CLOSED, end_reason.message)
	var made := _calls.add(ability, args, options, _now, not is_up)
	if made.refusal:
		return made.refusal
	if is_up:
		_socket.send(made.text)
	return await made.answered


## Logs out.
func leave() -> void:
	if _has_greeted:
		_socket.send('{"leave":{}}')
	end(TickholdError.new(TickholdError.CLOSED, "the game was closed"))


func end(reason: TickholdError) -> void:
	if end_reason:
		return
	end_reason = reason
	_hang_up()
	_calls.fail(INF, TickholdError.CLOSED, reason.message)
	ended.emit(reason)
	login_ended.emit(reason)


func _open(url: String) -> void:
	_url = url
	_heard_at = _now
	_socket = make_socket.call()
	_socket.open("ws" + url.trim_prefix("http") + SOCKET_PATH, tls)


## Any listener may end the session, so each step checks that the socket is still in use.
func _read(socket: TickholdSocket) -> void:
	var messages := socket.receive()
	if not _is_open and socket.state() == TickholdSocket.State.OPEN:
		_is_open = true
		_greet(socket)
	for message in messages:
		if socket == _socket:
			_on_message(message)
	if socket == _socket and socket.state() == TickholdSocket.State.CLOSED:
		_on_closed(socket.close_reason())


func _greet(socket: TickholdSocket) -> void:
	var fresh: Variant = await token_source.call() if token_source.is_valid() else token
	if socket != _socket:
		return
	if token_source.is_valid() and not (fresh is String and fresh):
		_lose(TickholdError.new(TickholdError.BAD_TOKEN, "the token source gave no token"))
		return
	var hello := {"protocol": PROTOCOL}
	if fresh:
		hello["token"] = fresh
	if character != 0:
		hello["character"] = character
	_has_greeted = true
	socket.send(Json.new().write({"hello": hello}))


func _on_message(message: PackedByteArray) -> void:
	bytes_received += message.size()
	_heard_at = _now
	if message and message[0] == NOTICE_START:
		_on_notice(Json.parse(message.get_string_from_utf8()))
		return
	var is_first := not is_up
	frame_received.emit(message, is_first)
	if end_reason:
		return
	if is_first:
		is_up = true
		_stage = Stage.PLAYING
		_attempts = 0
		_failures = 0
		for text: String in _calls.texts():
			_socket.send(text)
	frame_applied.emit(is_first)


func _on_notice(notice: Variant) -> void:
	match notice:
		{"welcome": {"token": var issued, "nodes": var nodes, ..}}:
			token = issued
			_addresses = []
			for node: String in [_origin, _url] + nodes:
				if Http.origin_of(node) and not _addresses.has(Http.origin_of(node)):
					_addresses.append(Http.origin_of(node))
			welcomed.emit(token)
		{"reply": {"id": var id, ..}} when is_up:
			_calls.answer(id, TickholdReply.success(notice["reply"].get("value")))
		{"refusal": {"id": var id, "code": var code, "message": var message, ..}} when is_up:
			_calls.answer(id, TickholdReply.failure(code, message))
		{"redirect": {"url": var url, ..}}:
			_on_redirect(url)
		{"close": {"code": var code, "message": var message, ..}}:
			_on_dismissal(TickholdError.new(code, message))
		null:
			end(TickholdError.new(TickholdError.BAD_FRAME, "the server's message could not be read: it is not JSON"))


## Godot drops the messages that arrive together with a socket's end, so the server repeats its last notice there.
func _on_closed(reason: String) -> void:
	var parts := reason.split(": ", true, 1)
	if parts.size() < 2:
		_lose(Http.unreachable(_url))
	elif parts[0] == "redirect":
		_on_redirect(parts[1])
	else:
		_on_dismissal(TickholdError.new(parts[0], parts[1]))


func _on_redirect(url: String) -> void:
	if Http.origin_of(url).is_empty():
		end(TickholdError.new(TickholdError.BAD_FRAME, "a redirect failed: " + Http.unreachable(url).message))
		return
	if _stage == Stage.NEW:
		_stage = Stage.REDIRECTED
	_reopen(Http.origin_of(url))


func _on_dismissal(reason: TickholdError) -> void:
	if reason.code in PASSING:
		_lose(reason)
	else:
		end(reason)


## The link failed. Tries each known node in turn, starting with the first address.
func _lose(reason: TickholdError) -> void:
	if _stage == Stage.NEW:
		end(reason)
		return
	_failures += 1
	_reopen(_addresses[(_failures - 1) % _addresses.size()])


func _reopen(url: String) -> void:
	var was_up := is_up
	_url = url
	# Spread out, so that the players of a restarted server do not all return in one instant.
	_retry_at = _now + minf(RETRY_MS_MAX, RETRY_MS_MIN * pow(2.0, _attempts)) * randf_range(0.5, 1.0)
	_attempts += 1
	_hang_up()
	if was_up and end_reason == null:
		dropped.emit()


func _hang_up() -> void:
	var was_up := is_up
	if _socket:
		_socket.close()
	_socket = null
	_is_open = false
	_has_greeted = false
	is_up = false
	if was_up:
		_calls.fail(INF, TickholdError.UNKNOWN, "the link dropped; the call may or may not have run")
