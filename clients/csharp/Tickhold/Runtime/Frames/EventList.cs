#nullable enable

using System;
using System.Runtime.CompilerServices;

namespace Tickhold
{
    /// <summary>A list whose items are filled in and read where they lie. Mono is slow to copy a struct that holds a reference.</summary>
    internal sealed class EventList<T> where T : struct
    {
        private T[] _items = Array.Empty<T>();

        public int Count { get; private set; }

        public ref readonly T this[int index] => ref _items[index];

        /// <summary>Adds an empty item.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ref T Add()
        {
            if (Count == _items.Length) Reserve(Count + 1);
            return ref _items[Count++];
        }

        public void Clear()
        {
            Array.Clear(_items, 0, Count);
            Count = 0;
        }

        public void Reserve(int count)
        {
            if (_items.Length < count) Array.Resize(ref _items, count + count / 2);
        }
    }
}
