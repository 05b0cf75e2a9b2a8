#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Tickhold
{
    /// <summary>How a value is encoded: whole, or as a change to the value held.</summary>
    internal sealed class Shape
    {
        /// <summary>A difference with this many leading zeros is followed by the whole number.</summary>
        private const int WholeNumber = 11;
        private const int Replace = 0;

        private readonly Form _form;
        private readonly Step _step;
        private readonly Shape? _key, _item;
        private readonly (string Name, Shape Shape)[] _fields;

        public Shape(Value json)
        {
            _form = json["type"].AsString switch
            {
                "bool" => Form.Bool,
                "int" => Form.Int,
                "float" => Form.Float,
                "vec3" => Form.Vec3,
                "string" => Form.String,
                "name" => Form.Name,
                "entity" => Form.Entity,
                "record" => Form.Record,
                "list" => Form.List,
                "map" => Form.Map,
                var other => throw new InvalidDataException($"there is no shape \"{other}\""),
            };
            _step = new Step(json["step"].AsDouble);
            _key = _form == Form.Map ? new Shape(json["key"]) : null;
            _item = _form is Form.List or Form.Map ? new Shape(json["of"]) : null;
            _fields = json["fields"].AsList.Select(field => (field[0].AsString, new Shape(field[1]))).ToArray();
        }

        private enum Form { Bool, Int, Float, Vec3, String, Name, Entity, Record, List, Map }

        /// <summary>Whether it changes by a difference.</summary>
        public bool IsCounted => _form == Form.Int || (_form == Form.Float && _step.Size != 0);

        public Value Read(BitReader reader) => _form switch
        {
            Form.Bool => reader.Flag(),
            Form.Int => reader.Int(),
            Form.Float => ReadFloat(reader),
            Form.Vec3 => new Vec3(ReadFloat(reader), ReadFloat(reader), ReadFloat(reader)),
            Form.String => reader.Text(),
            Form.Name => reader.Name(),
            Form.Entity => reader.Flag() ? reader.Uint() : Value.Null,
            Form.Record => ReadRecord(reader),
            Form.List => Value.List(ReadList(reader)),
            _ => ReadMap(reader),
        };

        /// <summary>Reads a change to a value, which is left as it was. Each edit of one element is added to the list.</summary>
        public Value ReadChange(BitReader reader, in Value old, List<Edit> edits)
        {
            if (IsCounted) return ReadDifference(reader, old.AsDouble);
            if (_form == Form.List) return EditList(reader, new List<Value>(old.AsList), edits);
            return _form == Form.Map ? EditMap(reader, old.AsMap, edits) : Read(reader);
        }

        public double ReadDifference(BitReader reader, double old)
        {
            var code = reader.Uint(WholeNumber);
            if (code < 0) return _form == Form.Int ? reader.Int() : ReadFloat(reader);
            var difference = ((code >> 1) + 1) * (2 * (code & 1) - 1);
            return _form == Form.Int ? old + difference : _step.Times(Math.Round(old / _step.Size) + difference);
        }

        private double ReadFloat(BitReader reader) => _step.Size != 0 && reader.Flag() ? _step.Times(reader.Int()) : reader.Float();

        private Value ReadRecord(BitReader reader)
        {
            var record = new Dictionary<string, Value>(_fields.Length);
            foreach (var (name, shape) in _fields) record[name] = shape.Read(reader);
            return record;
        }

        private List<Value> ReadList(BitReader reader)
        {
            var list = new List<Value>();
            while (reader.Flag()) list.Add(_item!.Read(reader));
            return list;
        }

        private Dictionary<string, Value> ReadMap(BitReader reader)
        {
            var map = new Dictionary<string, Value>();
            while (reader.Flag()) map[_key!.Read(reader).ToString()] = _item!.Read(reader);
            return map;
        }

        private Value EditList(BitReader reader, List<Value> list, List<Edit> edits)
        {
            while (reader.Flag())
            {
                var op = (EditOp)reader.Bits(2);
                if (op == Replace)
                {
                    list = ReadList(reader);
                    continue;
                }
                var index = reader.Index();
                var edit = new Edit(op, index, op == EditOp.Insert ? default : list[index], op == EditOp.Remove ? default : _item!.Read(reader));
                if (op == EditOp.Set) list[index] = edit.Value;
                else if (op == EditOp.Insert) list.Insert(index, edit.Value);
                else list.RemoveAt(index);
                edits.Add(edit);
            }
            return Value.List(list);
        }

        private Value EditMap(BitReader reader, IReadOnlyDictionary<string, Value> old, List<Edit> edits)
        {
            var map = new Dictionary<string, Value>(old);
            while (reader.Flag())
            {
                var op = (EditOp)reader.Bits(2);
                if (op == Replace)
                {
                    map = ReadMap(reader);
                    continue;
                }
                var key = _key!.Read(reader);
                var name = key.ToString();
                var edit = new Edit(op, key, map.GetValueOrDefault(name), op == EditOp.Remove ? default : _item!.Read(reader));
                if (op == EditOp.Remove) map.Remove(name);
                else map[name] = edit.Value;
                edits.Add(edit);
            }
            return map;
        }
    }
}
