extends SceneTree
## Times the client on one link's frames: godot --headless --path clients/godot -s bench/decode.gd -- FILE TICKS
##
## Each frame in the file follows its length as a u32. For each round it prints the milliseconds for the first, the mean
## of the next TICKS, the mean for a spawner to place every entity, and a tally at the end: the count of mobs, plus
## every number in them.

const Rig := preload("../tests/rig.gd")

const ROUNDS := 5


func _initialize() -> void:
	var args := OS.get_cmdline_user_args()
	var file := FileAccess.open(args[0], FileAccess.READ)
	var frames: Array[PackedByteArray] = []
	while file.get_position() < file.get_length():
		frames.append(file.get_buffer(file.get_32()))
	await process_frame
	for _round in ROUNDS:
		var result := _time_client(frames, args[1].to_int())
		result["spawner"] = _time_spawner(frames.slice(0, 1 + args[1].to_int()))
		print(JSON.stringify(result, "", false, true))
	quit()


func _time_client(frames: Array[PackedByteArray], ticks: int) -> Dictionary:
	var client := Rig.new()
	for name: String in ["entered", "left", "moved"]:
		client.connect(name, _on_entity)
	client.changed.connect(_on_changed)
	client.edited.connect(_on_edited)
	client.dial()
	var first := _play(client, frames.slice(0, 1))
	var tick := _play(client, frames.slice(1, 1 + ticks)) / ticks
	_play(client, frames.slice(1 + ticks))

	var tally := 0.0
	for entity: TickholdEntity in client.entities.values():
		if entity.kind == "mob":
			tally += 1.0 + entity.pos.x + entity.pos.y + entity.pos.z + _sum(entity.properties)
	client.free()
	return {"first": first, "tick": tick, "tally": tally}


func _time_spawner(frames: Array[PackedByteArray]) -> float:
	var client := Rig.new()
	var spawner := TickholdSpawner.new()
	var node := Node3D.new()
	spawner.client = client
	spawner.fallback = PackedScene.new()
	spawner.fallback.pack(node)
	root.add_child(spawner)
	client.dial()
	var microseconds := 0
	for frame in frames:
		client.now_ms += 1000.0 / client.tick_rate
		client.deliver(frame)
		var start := Time.get_ticks_usec()
		spawner.notification(Node.NOTIFICATION_PROCESS)
		microseconds += Time.get_ticks_usec() - start
	for used: Node in [node, spawner, client]:
		used.free()
	return microseconds / 1000.0 / frames.size()


func _play(client: Rig, frames: Array[PackedByteArray]) -> float:
	var start := Time.get_ticks_usec()
	for frame in frames:
		client.deliver(frame)
	return (Time.get_ticks_usec() - start) / 1000.0


func _sum(value: Variant) -> float:
	if value is Dictionary:
		return _sum(value.values())
	if value is Array:
		return value.reduce(func(sum: float, item: Variant) -> float: return sum + _sum(item), 0.0)
	return value if value is int or value is float else 0.0


func _on_entity(_entity: TickholdEntity) -> void:
	pass


func _on_changed(_entity: TickholdEntity, _property: String, _old: Variant, _value: Variant) -> void:
	pass


func _on_edited(_entity: TickholdEntity, _property: String, _edit: TickholdEdit) -> void:
	pass
