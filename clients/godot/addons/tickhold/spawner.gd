class_name TickholdSpawner
extends Node
## Gives each entity in view an instance of its kind's scene, and keeps that where the entity is drawn.
##
## The instances are its children. One whose root has a variable [code]entity[/code] gets its [TickholdEntity] before
## it enters the tree. A [Node3D] is placed with y up, and a [Node2D] or a [Control] as seen from above.

signal spawned(entity: TickholdEntity, node: Node)
## The node is freed at the end of the frame.
signal despawned(entity: TickholdEntity, node: Node)

## How fast a node turns to face its way: the rate, a second, at which the angle that is left falls.
const TURN_RATE := 15.0
## Slower movement, in units a second, does not turn a node.
const FACING_SPEED_MIN := 0.5

@export var client: TickholdClient:
	set = _set_client
## By kind.
@export var scenes: Dictionary[String, PackedScene] = {}
## For all other kinds. Without it they get no node.
@export var fallback: PackedScene
## The size of one of the server's units in 2D.
@export var pixels_per_unit := Vector2(32, 32)
## Turns each node to the way that it moves: -z in 3D, and +x in 2D.
@export var face_movement := false

## By id, in the same order. With types, each value would be checked in each frame.
var _nodes := {}
var _entities := {}


func _init() -> void:
	# After the client, and before a camera that follows a node.
	process_priority = -1


func _ready() -> void:
	_set_client(client)


func _process(delta: float) -> void:
	if _nodes:
		_place(_nodes.values(), _entities.values(), delta if face_movement else 0.0)


## The node of the entity with an id, or [code]null[/code].
func node_of(id: int) -> Node:
	return _nodes[id] if is_instance_valid(_nodes.get(id)) else null


func _set_client(value: TickholdClient) -> void:
	if is_instance_valid(client) and client.entered.is_connected(_spawn):
		client.entered.disconnect(_spawn)
		client.left.disconnect(_despawn)
	for entity: TickholdEntity in _entities.values():
		_despawn(entity)
	client = value
	if client and is_node_ready():
		client.entered.connect(_spawn)
		client.left.connect(_despawn)
		for entity: TickholdEntity in client.entities.values():
			_spawn(entity)


func _spawn(entity: TickholdEntity) -> void:
	var scene: PackedScene = scenes.get(entity.kind, fallback)
	if scene == null or _nodes.has(entity.id):
		return
	var node := scene.instantiate()
	node.set("entity", entity)
	# It is moved in every frame, and not in physics ticks.
	node.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_nodes[entity.id] = node
	_entities[entity.id] = entity
	_place([node], [entity], 0.0)
	add_child(node)
	spawned.emit(entity, node)


func _despawn(entity: TickholdEntity) -> void:
	var node: Variant = _nodes.get(entity.id)
	_nodes.erase(entity.id)
	_entities.erase(entity.id)
	if is_instance_valid(node):
		node.queue_free()
		despawned.emit(entity, node)


## [param turning] is the time for which they may turn. The game may have freed a node.
func _place(nodes: Array, entities: Array, turning: float) -> void:
	var positions := client.positions_of(entities)
	for index in nodes.size():
		var node: Variant = nodes[index]
		var at := positions[index]
		if not is_instance_valid(node):
			continue
		if node is Node3D:
			# This is TickholdAxes.to_godot, without the call.
			var to := Vector3(at.x, at.z, at.y)
			var back: Vector3 = node.position - to
			if back:
				if turning:
					node.rotation.y = _turned(node.rotation.y, Vector2(back.z, back.x), 1.0, turning)
				node.position = to
		elif node is Node2D or node is Control:
			var to := Vector2(at.x, at.y) * pixels_per_unit
			var way: Vector2 = to - node.position
			if way:
				if turning:
					node.rotation = _turned(node.rotation, way, pixels_per_unit.x, turning)
				node.position = to


static func _turned(angle: float, way: Vector2, unit: float, seconds: float) -> float:
	if way.length() < FACING_SPEED_MIN * unit * seconds:
		return angle
	return lerp_angle(angle, way.angle(), 1.0 - exp(-TURN_RATE * seconds))
