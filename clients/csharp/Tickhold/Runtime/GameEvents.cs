#nullable enable

using System;

namespace Tickhold
{
    /// <summary>Hears that a property differs from the tick before. A missing value stands for one that the entity lacks.</summary>
    public delegate void ChangeListener(Entity entity, string name, Value old, Value value);

    /// <summary>Hears that one element of a list or a map was edited.</summary>
    public delegate void EditListener(Entity entity, string name, Edit edit);

    /// <summary>
    /// The events of a <see cref="Game"/>. They fire on the thread that polls, and those of a tick fire once the whole tick
    /// has been applied. What a listener throws is thrown by <see cref="Game.Poll"/>, after all events have been delivered.
    /// </summary>
    public abstract class GameEvents
    {
        private readonly Listeners<Action<Entity>, Entity> _entered = With<Entity>(), _left = With<Entity>();
        private readonly Listeners<Action<Entity, Vec3>, (Entity, Vec3)> _moved =
            new((Action<Entity, Vec3> listener, in (Entity, Vec3) args) => listener(args.Item1, args.Item2));
        private readonly Listeners<ChangeListener, (Entity, string, Value, Value)> _changed =
            new((ChangeListener listener, in (Entity, string, Value, Value) args) => listener(args.Item1, args.Item2, args.Item3, args.Item4));
        private readonly Listeners<EditListener, (Entity, string, Edit)> _edited =
            new((EditListener listener, in (Entity, string, Edit) args) => listener(args.Item1, args.Item2, args.Item3));
        private readonly Listeners<Action<Cue>, Cue> _cued = With<Cue>();
        private readonly Listeners<Action<long>, long> _ticked = With<long>();
        private readonly Listeners<Action<string>, string> _zoneChanged = With<string>();
        private readonly Listeners<Action, ValueTuple> _reloaded = Plain(), _disconnected = Plain(), _reconnected = Plain();
        private readonly Listeners<Action<GameException>, GameException> _closed = With<GameException>();

        private protected GameEvents()
        {
        }

        /// <summary>An entity came into view with all its values. Those that are in view at login do not fire it.</summary>
        public event Action<Entity> Entered { add => _entered.Add(value); remove => _entered.Remove(value); }

        /// <summary>An entity went out of view.</summary>
        public event Action<Entity> Left { add => _left.Add(value); remove => _left.Remove(value); }

        /// <summary>An entity's <see cref="Entity.Pos"/> changed from the one given.</summary>
        public event Action<Entity, Vec3> Moved { add => _moved.Add(value); remove => _moved.Remove(value); }

        /// <summary>A property differs from the tick before, on an entity that is in view or followed.</summary>
        public event ChangeListener Changed { add => _changed.Add(value); remove => _changed.Remove(value); }

        /// <summary>One element of a collection was edited. A collection that is sent whole fires only <see cref="Changed"/>.</summary>
        public event EditListener Edited { add => _edited.Add(value); remove => _edited.Remove(value); }

        /// <summary>A sound, particles, an emit or a tell, in the order in which they happened.</summary>
        public event Action<Cue> Cued { add => _cued.Add(value); remove => _cued.Remove(value); }

        /// <summary>The last event of every tick.</summary>
        public event Action<long> Ticked { add => _ticked.Add(value); remove => _ticked.Remove(value); }

        /// <summary>The player is in another zone or instance.</summary>
        public event Action<string> ZoneChanged { add => _zoneChanged.Add(value); remove => _zoneChanged.Remove(value); }

        /// <summary>The game was reloaded: its map, tables and hints may be new.</summary>
        public event Action Reloaded { add => _reloaded.Add(value); remove => _reloaded.Remove(value); }

        /// <summary>The link dropped, and the client is logging in again.</summary>
        public event Action Disconnected { add => _disconnected.Add(value); remove => _disconnected.Remove(value); }

        /// <summary>The link is back. The events of what changed meanwhile follow.</summary>
        public event Action Reconnected { add => _reconnected.Add(value); remove => _reconnected.Remove(value); }

        /// <summary>The session is over.</summary>
        public event Action<GameException> Closed { add => _closed.Add(value); remove => _closed.Remove(value); }

        private protected Failures Failures { get; } = new();

        private protected void FireDisconnected() => _disconnected.Fire(default, Failures);

        private protected void FireReconnected() => _reconnected.Fire(default, Failures);

        private protected void FireClosed(GameException reason) => _closed.Fire(reason, Failures);

        private protected void FireCues(News news)
        {
            foreach (var cue in news.Cues) _cued.Fire(cue, Failures);
        }

        private protected void FireTick(Mirror mirror)
        {
            var news = mirror.News;
            if (news.Fresh == Fresh.Zone) _zoneChanged.Fire(mirror.Documents.Zone, Failures);
            if (news.Reloaded) _reloaded.Fire(default, Failures);
            foreach (var entity in news.Left) _left.Fire(entity, Failures);
            foreach (var entity in news.Entered) _entered.Fire(entity, Failures);
            // An entity's last step may be the one that took it out of view.
            for (var index = 0; index < news.Moves.Count; index++)
            {
                ref readonly var move = ref news.Moves[index];
                if (!move.Entity.HasLeft) _moved.Fire(move, Failures);
            }
            foreach (var edit in news.Edits)
            {
                if (!edit.Entity.HasLeft) _edited.Fire(edit, Failures);
            }
            for (var index = 0; index < news.Changes.Count; index++)
            {
                ref readonly var change = ref news.Changes[index];
                if (!change.Entity.HasLeft) _changed.Fire(change, Failures);
            }
            FireCues(news);
            _ticked.Fire(mirror.Tick, Failures);
        }

        private static Listeners<Action<T>, T> With<T>() => new((Action<T> listener, in T argument) => listener(argument));

        private static Listeners<Action, ValueTuple> Plain() => new((Action listener, in ValueTuple _) => listener());
    }
}
