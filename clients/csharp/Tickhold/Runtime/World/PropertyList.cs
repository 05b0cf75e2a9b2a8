#nullable enable

using System;
using System.Collections;
using System.Collections.Generic;

namespace Tickhold
{
    /// <summary>Numbers the names of properties. A name keeps its number through reloads, which renumber fields.</summary>
    internal sealed class PropertyNames
    {
        private readonly List<string> _names = new();
        private readonly Dictionary<string, int> _numbers = new();

        public int Count => _names.Count;

        public string this[int number] => _names[number];

        /// <summary>Gives the name's number.</summary>
        public int Add(string name)
        {
            if (_numbers.TryAdd(name, Count)) _names.Add(name);
            return _numbers[name];
        }

        /// <summary>Gives -1 for a name that has no number.</summary>
        public int Find(string name) => _numbers.TryGetValue(name, out var number) ? number : -1;
    }

    /// <summary>The properties that one entity has, in the order of their numbers.</summary>
    internal sealed class PropertyList : IReadOnlyCollection<KeyValuePair<string, Value>>
    {
        private readonly PropertyNames _names;
        private (int Number, Value Value)[] _entries = Array.Empty<(int, Value)>();

        public PropertyList(PropertyNames names) => _names = names;

        public int Count { get; private set; }

        public int NumberAt(int index) => _entries[index].Number;

        public Value Get(string name) => Get(_names.Find(name));

        public Value Get(int number) => Find(number) is >= 0 and var index ? _entries[index].Value : default;

        /// <summary>A number, or 0 if the entity lacks it. This copies no <see cref="Value"/>.</summary>
        public double GetDouble(int number) => Find(number) is >= 0 and var index ? _entries[index].Value.AsDouble : 0;

        /// <summary>Sets a property, or with a missing value removes it, and says whether that changed it.</summary>
        public bool Set(int number, in Value value, out Value old)
        {
            var index = Find(number);
            old = index >= 0 ? _entries[index].Value : default;
            if (old.Matches(value)) return false;
            if (index < 0) Insert(~index, number, value);
            else if (value.IsMissing) RemoveAt(index);
            else _entries[index].Value = value;
            return true;
        }

        public IEnumerator<KeyValuePair<string, Value>> GetEnumerator()
        {
            for (var index = 0; index < Count; index++) yield return new(_names[_entries[index].Number], _entries[index].Value);
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>The index of a number, or the complement of the index at which it belongs.</summary>
        private int Find(int number)
        {
            // Numbers ascend from 0, so none is further along than this, and an entity that has them all needs one look.
            var (low, high) = (0, Math.Min(number, Count - 1));
            for (var middle = high; low <= high; middle = (low + high) / 2)
            {
                if (_entries[middle].Number == number) return middle;
                if (_entries[middle].Number < number) low = middle + 1;
                else high = middle - 1;
            }
            return ~low;
        }

        private void Insert(int index, int number, in Value value)
        {
            if (Count == _entries.Length) Array.Resize(ref _entries, Math.Max(4, 2 * Count));
            Move(index, index + 1);
            _entries[index] = (number, value);
        }

        private void RemoveAt(int index)
        {
            Move(index + 1, index);
            _entries[Count] = default;
        }

        /// <summary>Moves the entries from one index on to another.</summary>
        private void Move(int from, int to)
        {
            Array.Copy(_entries, from, _entries, to, Count - from);
            Count += to - from;
        }
    }
}
