#nullable enable

using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Tickhold
{
    /// <summary>What a field is for. All but properties are kept by the runtime.</summary>
    internal enum Role { Property, Effects, Sounds, Cooldowns, Abilities, Gait, Radius, Obstacles }

    /// <summary>A precision, or 0 for none.</summary>
    internal readonly struct Step
    {
        public readonly double Size;
        /// <summary>How many steps make 1, or 0 if that is not whole.</summary>
        private readonly double _perUnit;

        public Step(double size) => (Size, _perUnit) = (size, 1 / size % 1 == 0 ? 1 / size : 0);

        /// <summary>A count of steps as a number. Dividing where possible makes three steps of 0.1 exactly 0.3.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public double Times(double steps) => _perUnit != 0 ? steps / _perUnit : steps * Size;

        /// <summary>With no precision, a coordinate is the bits of an f32.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public double Coordinate(int steps) => Size == 0 ? BitConverter.Int32BitsToSingle(steps) : Times(steps);
    }

    /// <summary>Something that an entity may have.</summary>
    internal sealed class Field
    {
        public readonly string Name;
        public readonly Role Role;
        /// <summary>Whether only the entity's player gets it.</summary>
        public readonly bool Owner;
        public readonly Shape Shape;
        /// <summary>A property's number in <see cref="PropertyNames"/>, and otherwise -1.</summary>
        public readonly int Number;

        public Field(Value json, PropertyNames names)
        {
            (Name, Owner, Shape) = (json["name"].AsString, json["owner"].AsBool, new Shape(json["shape"]));
            Role = json["role"].AsString switch
            {
                "property" => Role.Property,
                "effects" => Role.Effects,
                "sounds" => Role.Sounds,
                "cooldowns" => Role.Cooldowns,
                "abilities" => Role.Abilities,
                "gait" => Role.Gait,
                "radius" => Role.Radius,
                "obstacles" => Role.Obstacles,
                var other => throw new InvalidDataException($"there is no role \"{other}\""),
            };
            Number = Role == Role.Property ? names.Add(Name) : -1;
        }
    }

    /// <summary>A zone's layout: its pace, and the fields that its frames speak of.</summary>
    internal sealed class Schema
    {
        public readonly double TickRate, View;
        /// <summary>The precision of positions.</summary>
        public readonly Step Step;
        public readonly Field[] Fields;
        private readonly Field?[] _byNumber;

        public Schema(Value json, PropertyNames names)
        {
            (TickRate, View, Step) = (json["tickRate"].AsDouble, json["view"].AsDouble, new Step(json["step"].AsDouble));
            Fields = json["fields"].AsList.Select(field => new Field(field, names)).ToArray();
            _byNumber = new Field?[names.Count];
            foreach (var field in Fields.Where(field => field.Role == Role.Property)) _byNumber[field.Number] = field;
        }

        /// <summary>A longer move in one tick is a teleport, and is not drawn as motion.</summary>
        public double Leap => View / 4;

        /// <summary>The field of a property, unless a reload took it away.</summary>
        public Field? FieldOf(int number) => _byNumber[number];
    }
}
