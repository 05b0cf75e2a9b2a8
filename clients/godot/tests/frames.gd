@warning_ignore_start("untyped_declaration")
extends "suite.gd"
## The conformance suite's frames, through a client.

const Rig := preload("rig.gd")

## A vector has 32 bits.
const SLACK := 2e-7


func links():
	var names = Array(DirAccess.get_files_at(conformance("frames")))
	check(names.size() >= 4)
	return names.map(func(name): return read_lines("frames/" + name))


func dialled():
	var client = Rig.new()
	root.add_child(client)
	client.dial()
	return client


func test_it_holds_what_the_server_holds():
	var compared = 0
	for lines in links():
		var client = dialled()
		client.closed.connect(func(reason): check(false, reason.message))
		for line in lines:
			client.deliver(line.frame.hex_decode())
			same(client.tick, line.tick)
			if line.has("holds"):
				same(held_by(client), line.holds, "tick %d" % line.tick, SLACK)
				compared += 1
	check(compared > 2)


func test_it_emits_the_same_events():
	for lines in links():
		var client = dialled()
		var got = {}
		for name in ["entered", "left", "moved", "changed", "edited", "cued"]:
			got[name] = record(Signal(client, name))
		for line in lines:
			client.deliver(line.frame.hex_decode())
			var where = "tick %d" % line.tick
			for name in ["entered", "left"]:
				same(sorted(got[name].map(func(event): return event[0].id)), line[name], where)
			var moves = got.moved.map(func(event): return [event[0].id, "pos", event[0].pos])
			same(sorted(moves + got.changed.map(plain_change)), line.changes, where, SLACK)
			same(got.edited.map(plain_edit), line.edits, where, SLACK)
			same(got.cued.slice(0, line.cues.size()).map(plain_cue), line.cues, where, SLACK)
			for emissions in got.values():
				emissions.clear()


func test_its_signals_alone_are_enough_to_follow_every_entity_and_loop():
	for lines in links():
		var client = dialled()
		var model = {}
		client.entered.connect(func(entity): follow(model, entity))
		client.left.connect(func(entity): check(model.erase(entity)))
		client.moved.connect(func(entity): model[entity].pos = entity.pos)
		for line in lines:
			client.deliver(line.frame.hex_decode())
			same(model.size(), client.entities.size())
			for entity in client.entities.values():
				same(model[entity], {"pos": entity.pos, "properties": entity.properties, "sounds": entity.sounds})
		for entity in model:
			for connection in entity.changed.get_connections() + entity.cued.get_connections():
				connection.signal.disconnect(connection.callable)


func test_entities_are_in_view_while_held_and_are_drawn_alike_one_by_one_or_together():
	for lines in links():
		var client = dialled()
		var met = {}
		for line in lines:
			client.now_ms += 50
			client.deliver(line.frame.hex_decode())
			var held = client.entities.values() + client.followed.values()
			for entity in held:
				met[entity] = true
			check(met.keys().all(func(entity): return entity.in_view == held.has(entity)), "tick %d" % line.tick)
			check(Array(client.positions_of(met.keys())) == met.keys().map(client.position_of), "tick %d" % line.tick)
		client.leave()
		check(met.keys().all(func(entity): return not entity.in_view))


func test_no_entity_has_a_signal_after_a_listener_has_left():
	for name in ["moved", "changed"]:
		var client = dialled()
		var late = []
		client.connect(name, func(_a, _b = null, _c = null, _d = null): client.leave())
		var met = []
		client.entered.connect(met.append)
		client.closed.connect(
			func(_reason):
				var sources = [client.moved, client.changed] + met.map(func(entity): return entity.changed)
				late.append_array(sources.map(record))
		)
		for lines in links():
			for line in lines:
				if late.is_empty():
					client.deliver(line.frame.hex_decode())
		check(late.size() > 2 and late.all(func(emissions): return emissions.is_empty()), name)


func test_a_listener_that_polls_does_not_reorder_ticks():
	for lines in links():
		var client = dialled()
		var ticks = record(client.ticked)
		var frames = lines.map(func(line): return line.frame.hex_decode())
		client.moved.connect(
			func(_entity):
				if frames:
					client.deliver(frames.pop_front())
		)
		while frames:
			client.deliver(frames.pop_front())
		while client.sockets[-1].inbox:
			client.poll()
		same(ticks.map(func(event): return event[0]), lines.map(func(line): return line.tick))


func test_a_damaged_frame_is_read_or_ends_the_session():
	var random = RandomNumberGenerator.new()
	random.seed = 1
	var refused = 0
	for lines in links():
		for attempt in 60:
			var client = dialled()
			var closes = record(client.closed)
			var damaged = random.randi_range(1, 12)
			for index in damaged + 4:
				var frame = lines[index].frame.hex_decode()
				# Godot itself reports a damaged zlib stream or text, so documents are left whole.
				if index == damaged and not "789c" in lines[index].frame:
					frame[random.randi() % frame.size()] ^= 1 << random.randi() % 8
					frame.resize(frame.size() - int(attempt % 4 == 0))
				client.deliver(frame)
			if closes:
				same(closes.map(func(event): return event[0].code), ["bad_frame"])
				refused += 1
			client.free()
	check(refused > 50)


func follow(model, entity):
	var copy = {"pos": entity.pos, "properties": entity.properties.duplicate(true), "sounds": {}}
	model[entity] = copy
	entity.changed.connect(
		func(property, old, value):
			same(old, copy.properties.get(property))
			copy.properties[property] = value
			if not entity.properties.has(property):
				copy.properties.erase(property)
	)
	entity.cued.connect(
		func(cue):
			if cue.loop or (cue.type == TickholdCue.Type.SOUND_VOLUME and copy.sounds.has(cue.name)):
				copy.sounds[cue.name] = cue.volume
			if cue.type == TickholdCue.Type.SOUND_STOP:
				copy.sounds.erase(cue.name)
	)


func held_by(client):
	var followed = {}
	for address in client.followed:
		followed[address] = plain_entity(client.followed[address])
	return {
		"me": client.me.id,
		"entities": sorted(client.entities.keys()).map(func(id): return plain_entity(client.entities[id])),
		"followed": followed,
		"cooldowns": client.me.cooldowns,
		"abilities": client.me.abilities,
		"gait": client._mirror.mine.runtime.get("gait"),
		"tables": client.tables,
	}


func sorted(list):
	list.sort()
	return list


func plain_entity(entity):
	var properties = entity.properties if entity.key else entity.properties.merged({"pos": entity.pos})
	var json = {"properties": properties}
	for key in ["id", "kind", "owned", "effects", "sounds"]:
		json[key] = entity.get(key)
	return json


func plain_change(event):
	return [event[0].id, event[1]] + ([event[3]] if event[0].properties.has(event[1]) else [])


func plain_edit(event):
	var edit = event[2]
	var head = [event[0].id, event[1], TickholdEdit.Op.find_key(edit.op).to_lower(), edit.key]
	return head if edit.op == TickholdEdit.Op.REMOVE else head + [edit.value]


func plain_cue(event):
	var cue = event[0]
	var json = {"tick": cue.tick, "entity": cue.entity, "name": cue.name}
	json.type = TickholdCue.Type.find_key(cue.type).to_lower()
	var has = {
		"loop": cue.loop,
		"volume": cue.volume != 1.0 or json.type == "sound_volume",
		"count": json.type == "particles",
		"data": json.type in ["emit", "tell"],
		"from": cue.from,
	}
	for key in has:
		if has[key]:
			json[key] = cue.get(key)
	return json
