extends RefCounted
## What the replicas of one mirror share.

const Clock := preload("clock.gd")
const Events := preload("events.gd")
const Layout := preload("layout.gd")
const Slots := preload("slots.gd")
const Trails := preload("../motion/trails.gd")

var clock := Clock.new()
var layout := Layout.new()
var slots := Slots.new()
var trails := Trails.new()
## Those of the frame that is being read.
var events := Events.new()
