#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.CompilerServices;
using System.Text;

namespace Tickhold
{
    /// <summary>Reads the primitives of a link's frames. Bits fill each byte from its low end. Reading past the end throws.</summary>
    internal sealed class BitReader
    {
        /// <summary>Every number is under 2⁵³, so no uint starts with more zeros than this.</summary>
        private const int ZerosMax = 18;
        private const int PeekBits = 57;

        private readonly Dictionary<long, string> _names = new();
        private byte[] _bytes = Array.Empty<byte>();
        private long _at, _end;

        /// <summary>Starts on a message, and reads the names that it defines before its frame.</summary>
        public void Begin(ArraySegment<byte> message)
        {
            _bytes = message.Array ?? Array.Empty<byte>();
            _at = 8L * message.Offset;
            _end = _at + 8L * message.Count;
            Flag();
            if (!Flag()) return;
            while (Flag()) _names[Uint()] = Text();
            Align();
            Bits(2);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool Flag()
        {
            var at = Advance(1);
            return (_bytes[at >> 3] >> (int)(at & 7) & 1) != 0;
        }

        /// <summary>A number of up to 57 bits.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public long Bits(int width) => Peek(Advance(width)) & ((1L << width) - 1);

        /// <summary>A two's-complement number of up to 32 bits.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public int Signed(int width) => (int)Bits(width) << (32 - width) >> (32 - width);

        /// <summary>Reads a uint. If it starts with as many zeros as a limit, it reads those alone and gives -1.</summary>
        public long Uint(int zerosLimit)
        {
            var (bits, zeros) = (Peek(_at), 0);
            while ((bits >> zeros & 1) == 0 && zeros < zerosLimit) zeros++;
            if (zeros == zerosLimit)
            {
                Advance(zeros);
                return -1;
            }
            var width = 3 * zeros + 1;
            var at = Advance(zeros + 1 + width) + zeros + 1;
            return (zeros + 1 + width <= PeekBits ? bits >> (zeros + 1) : Peek(at)) & ((1L << width) - 1);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public long Uint() => Uint(ZerosMax + 1) is >= 0 and var number ? number : throw new InvalidDataException("a number is too large");

        /// <summary>A uint that is an index or a length.</summary>
        public int Index() => checked((int)Uint());

        public long Int()
        {
            var size = Uint();
            return size != 0 && Flag() ? -size : size;
        }

        public double Float() => Flag() ? BitConverter.Int32BitsToSingle((int)Bits(32)) : BitConverter.Int64BitsToDouble(Bits(32) | Bits(32) << 32);

        public string Text()
        {
            var length = Index();
            var at = Advance(8L * length);
            var text = length <= 256 ? stackalloc byte[length] : new byte[length];
            for (var index = 0; index < length; index++) text[index] = (byte)Peek(at + 8L * index);
            return Encoding.UTF8.GetString(text);
        }

        public string Name()
        {
            if (!Flag()) return Text();
            return _names.TryGetValue(Uint(), out var name) ? name : throw new InvalidDataException("a name has not been defined");
        }

        /// <summary>Whole bytes, from the start of one.</summary>
        public Stream Bytes(int length) => new MemoryStream(_bytes, (int)(Advance(8L * length) >> 3), length);

        /// <summary>Skips to the start of a byte.</summary>
        public void Align() => Advance(-_at & 7);

        private static void EndTooSoon() => throw new InvalidDataException("the frame ends too soon");

        /// <summary>Gives the position from which it advanced.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private long Advance(long width)
        {
            var at = _at;
            if ((_at = at + width) > _end) EndTooSoon();
            return at;
        }

        /// <summary>At least <see cref="PeekBits"/> bits from a position, of which those past the frame's end mean nothing.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private long Peek(long at)
        {
            var start = (int)(at >> 3);
            return (BitConverter.IsLittleEndian && start <= _bytes.Length - 8 ? BitConverter.ToInt64(_bytes, start) : WordAt(start)) >> (int)(at & 7);
        }

        private long WordAt(int start)
        {
            var word = 0L;
            for (var index = Math.Min(start + 8, _bytes.Length) - 1; index >= start; index--) word = word << 8 | _bytes[index];
            return word;
        }
    }
}
