#nullable enable

using System.Collections.Generic;

namespace Tickhold
{
    /// <summary>Whether a frame gave its zone's state anew, or began another zone.</summary>
    internal enum Fresh { No, State, Zone }

    /// <summary>What happened in the last frame. Its lists are reused, and may name entities that have since left.</summary>
    internal sealed class News
    {
        public readonly List<Entity> Left = new(), Entered = new();
        public readonly EventList<(Entity Entity, Vec3 Old)> Moves = new();
        public readonly List<(Entity Entity, string Name, Edit Edit)> Edits = new();
        public readonly EventList<(Entity Entity, string Name, Value Old, Value Value)> Changes = new();
        /// <summary>The entities whose loops were sent, each with its loops as known before.</summary>
        public readonly List<(Entity Entity, Value Old)> Loops = new();
        public readonly List<Cue> Cues = new();
        public Fresh Fresh;
        public bool Reloaded;

        public void Clear()
        {
            Left.Clear();
            Entered.Clear();
            Moves.Clear();
            Edits.Clear();
            Changes.Clear();
            Loops.Clear();
            Cues.Clear();
            (Fresh, Reloaded) = (Fresh.No, false);
        }

        /// <summary>Makes room for every entity to move and to change a number, so that a tick in which they do allocates nothing.</summary>
        public void Reserve(int entities)
        {
            Moves.Reserve(entities);
            Changes.Reserve(entities);
        }
    }
}
