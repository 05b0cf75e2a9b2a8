#nullable enable

using System;
using System.Collections.Generic;

namespace Tickhold
{
    /// <summary>Decodes what frames say of one entity, into the object that a game reads.</summary>
    internal sealed class Replica
    {
        private const int Rest = 0, Jump = 1, Climb = 3;

        public readonly Entity Entity;
        /// <summary>How many groups seat it. It leaves when a frame ends with none, unless it is loose.</summary>
        public int Seats;
        public bool Loose;
        /// <summary>How many axes it moves along in each tick: 0, 2 or 3.</summary>
        public int Axes;
        /// <summary>True during the frame in which it enters, when its values are not changes.</summary>
        public bool Entering = true;
        private readonly Mirror _mirror;
        private bool _placed;
        private int _x, _y, _z, _strideX, _strideY, _strideZ;

        public Replica(Mirror mirror, long id) => (_mirror, Entity) = (mirror, new Entity(id, mirror.Documents.PropertyNames));

        private Schema Schema => _mirror.Documents.Schema;

        private RuntimeFields Runtime => Entity.Runtime ??= new RuntimeFields(_mirror, Entity);

        /// <summary>Reads all that is public, after the id. The player and its pets keep their owner fields, which come separately.</summary>
        public void ReadState(BitReader reader, bool mine)
        {
            Entity.Kind = reader.Name();
            Entity.Classes?.Clear();
            while (reader.Flag()) (Entity.Classes ??= new List<long>()).Add(reader.Uint());
            Stop();
            MoveTo((int)reader.Int(), (int)reader.Int(), (int)reader.Int(), 0);
            ReadFields(reader, false);
            DropStale(mine);
        }

        /// <summary>Removes the properties that a reload took away, and unless they are kept, those of an owner.</summary>
        public void DropStale(bool keepsOwned)
        {
            var properties = Entity.Held;
            for (var index = properties.Count - 1; index >= 0; index--)
            {
                var number = properties.NumberAt(index);
                if (Schema.FieldOf(number) is not { } field || (field.Owner && !keepsOwned)) SetProperty(number, default);
            }
        }

        /// <summary>Drops what only a pet's owner gets.</summary>
        public void Disown()
        {
            Entity.Owned = false;
            Skip(0, Schema.Fields.Length, true);
        }

        /// <summary>Reads every field of one scope, and removes those of that scope that are left out.</summary>
        public void ReadFields(BitReader reader, bool owner)
        {
            var (fields, next) = (Schema.Fields, 0);
            while (reader.Flag())
            {
                var index = next + reader.Index();
                Skip(next, index, owner);
                Set(fields[index], fields[index].Shape.Read(reader));
                next = index + 1;
            }
            Skip(next, fields.Length, owner);
        }

        public void ReadChanges(BitReader reader)
        {
            while (reader.Flag())
            {
                var field = Schema.Fields[reader.Index()];
                if (field.Role == Role.Property && field.Shape.IsCounted) ReadDifference(reader, field);
                else ReadChange(reader, field);
            }
        }

        public void Stop() => Axes = _strideX = _strideY = _strideZ = 0;

        public void ReadTurn(BitReader reader)
        {
            var form = (int)reader.Bits(2);
            if (form == Rest)
            {
                Stop();
                return;
            }
            var code = (int)reader.Bits(3);
            var width = code == 7 ? 32 : 2 * code + 2;
            var (x, y) = (reader.Signed(width), reader.Signed(width));
            var z = form == Climb || (form == Jump && reader.Flag()) ? reader.Signed(width) : 0;
            if (form == Jump)
            {
                Stop();
                MoveTo(_x + x, _y + y, _z + z, 0);
            }
            else (_strideX, _strideY, _strideZ, Axes) = (_strideX + x, _strideY + y, form == Climb ? _strideZ + z : 0, form);
        }

        /// <summary>A tick's move: on each axis, the stride or one step more.</summary>
        public void ReadMove(BitReader reader)
        {
            var more = (int)reader.Bits(Axes);
            MoveTo(_x + _strideX + (more & 1), _y + _strideY + (more >> 1 & 1), _z + _strideZ + (more >> 2), 0);
        }

        /// <summary>Takes a position in steps, and the period of its batch, or 0 if it had none.</summary>
        public void MoveTo(int x, int y, int z, int period)
        {
            (_x, _y, _z) = (x, y, z);
            var schema = Schema;
            var old = Entity.Pos;
            var pos = new Vec3(schema.Step.Coordinate(x), schema.Step.Coordinate(y), schema.Step.Coordinate(z));
            Entity.Pos = pos;
            if (_placed && pos != old)
            {
                Entity.Trail.Add(_mirror.Tick, old, pos, period, schema.Leap);
                if (Entering) return;
                ref var move = ref _mirror.News.Moves.Add();
                move.Entity = Entity;
                move.Old = old;
            }
            _placed = true;
        }

        private void ReadDifference(BitReader reader, Field field) => SetProperty(field.Number, field.Shape.ReadDifference(reader, Entity.Held.GetDouble(field.Number)));

        private void ReadChange(BitReader reader, Field field)
        {
            var (isProperty, edits) = (field.Role == Role.Property, _mirror.SpareEdits);
            edits.Clear();
            Set(field, field.Shape.ReadChange(reader, isProperty ? Entity.Held.Get(field.Number) : Runtime.Get(field), edits));
            if (!isProperty) return;
            foreach (var edit in edits) _mirror.News.Edits.Add((Entity, field.Name, edit));
        }

        private void Skip(int start, int end, bool owner)
        {
            foreach (var field in Schema.Fields.AsSpan(start, end - start))
            {
                if (field.Owner == owner) Set(field, default);
            }
        }

        /// <summary>A missing value removes the field.</summary>
        private void Set(Field field, in Value value)
        {
            if (field.Role == Role.Property) SetProperty(field.Number, value);
            else if (!value.IsMissing || Entity.Runtime is not null) Runtime.Set(field, value);
        }

        private void SetProperty(int number, in Value value)
        {
            if (!Entity.Held.Set(number, value, out var old) || Entering) return;
            ref var change = ref _mirror.News.Changes.Add();
            change.Entity = Entity;
            change.Name = _mirror.Documents.PropertyNames[number];
            change.Old = old;
            change.Value = value;
        }
    }
}
