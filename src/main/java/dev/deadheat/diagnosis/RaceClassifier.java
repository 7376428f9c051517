package dev.deadheat.diagnosis;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.MarkedAccesses;
import dev.deadheat.binary.debuginfo.SourceAtomics;
import dev.deadheat.binary.debuginfo.SourceAtomics.Mark;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.AtomicMoves;
import dev.deadheat.binary.x86.BranchDependence;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Step;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides whether a race witness shows a data race, and how sure that is. */
public final class RaceClassifier {
  public enum Kind {
    RACE(null),
    /** Both accesses are shown to be atomic, or are no concern of the program's. */
    ATOMICS(null),
    PERHAPS_ATOMICS(Race.Doubt.ATOMICS),
    /** A kernel's source expects it. */
    MARKED(Race.Doubt.ATOMICS),
    RUNTIME_STATE(Race.Doubt.RUNTIME_STATE);

    public final Race.@Nullable Doubt doubt;

    Kind(Race.@Nullable Doubt doubt) {
      this.doubt = doubt;
    }
  }

  private static final Pattern LIBATOMIC = Pattern.compile("/libatomic[.-][^/]*$");

  private final Set<String> patched;
  private final boolean isSourceBuild;
  private final Symbolizer symbolizer;
  private final RuntimeState runtime;
  private final AtomicMoves moves;
  private final SourceAtomics source;
  private final MarkedAccesses marks;
  private final BranchDependence branches;
  private final IdentityHashMap<RaceWitness, Kind> kinds = new IdentityHashMap<>();

  public RaceClassifier(Modules modules, Symbolizer symbolizer, List<LoadedModule> loaded) {
    patched = LoadedModule.paths(loaded, LoadedModule::isPatched);
    isSourceBuild = loaded.stream().noneMatch(module -> module.isPatched() && module.isOwn());
    this.symbolizer = symbolizer;
    runtime = new RuntimeState(modules);
    moves = new AtomicMoves(modules);
    source = new SourceAtomics(symbolizer);
    marks = new MarkedAccesses(symbolizer);
    branches = new BranchDependence(modules);
  }

  /** False if the two accesses are shown to be atomic. */
  public boolean isRace(RaceWitness witness) {
    return of(witness) != Kind.ATOMICS;
  }

  public Kind of(RaceWitness witness) {
    return kinds.computeIfAbsent(
        witness, _ -> witness.waiting().address() < 0 ? inKernel(witness) : inProcess(witness));
  }

  private Kind inProcess(RaceWitness witness) {
    List<Step> steps = List.of(witness.waiting(), witness.arriving());
    if (steps.stream().allMatch(step -> LIBATOMIC.matcher(step.site().module()).find())) {
      return Kind.ATOMICS;
    }
    boolean hasPrebuilt =
        witness.isWithHandler() && steps.stream().anyMatch(step -> arePrebuilt(List.of(step)));
    Kind kind = hasPrebuilt || arePrebuilt(steps) ? ofPrebuilt(witness, steps) : Kind.RACE;
    kind = kind != Kind.ATOMICS && runtime.holds(witness) ? Kind.RUNTIME_STATE : kind;
    // A source build has the C++ library patched only for the sake of the program's objects.
    boolean isLibrarysOwn =
        isSourceBuild
            && kind.doubt != null
            && steps.stream()
                .map(Step::site)
                .anyMatch(site -> patched.contains(site.module()) && runtime.isCxxLibrary(site));
    return isLibrarysOwn ? Kind.ATOMICS : kind;
  }

  private Kind ofPrebuilt(RaceWitness witness, List<Step> steps) {
    Step first = witness.waiting();
    Step second = witness.arriving();
    if (witness.isWithHandler()
        && Math.max(first.size(), second.size()) <= Integer.BYTES
        && first.kind().isAccess()
        && !(witness.memory() instanceof Memory.Library)) {
      // Machine code does not show whether it is a volatile sig_atomic_t.
      return Kind.PERHAPS_ATOMICS;
    }
    if (!moves.areMoves(first, second)) {
      return Kind.RACE;
    }
    List<Mark> shown = steps.stream().map(this::markOf).toList();
    if (shown.stream().allMatch(Mark::isAtomic)
        || isReadOfAtomic(first, second)
        || isReadOfAtomic(second, first)) {
      return Kind.ATOMICS;
    }
    if (shown.contains(Mark.PLAIN)) {
      return Kind.RACE;
    }
    if (witness.memory() instanceof Memory.Global(Site data)
        && symbolizer.fields().isAtomic(data)) {
      return Kind.ATOMICS;
    }
    boolean isPlain =
        moves.loseAnUpdate(first, second)
            || steps.stream().anyMatch(step -> runtime.isPlainCode(step.site()));
    return isPlain ? Kind.RACE : Kind.PERHAPS_ATOMICS;
  }

  /** A compiler may fold an atomic load into the comparison of another line. */
  private boolean isReadOfAtomic(Step read, Step write) {
    return read.kind().isRead() && markOf(write) == Mark.ATOMIC_OBJECT;
  }

  private Mark markOf(Step step) {
    return source.at(step.site(), !step.kind().isRead());
  }

  private Kind inKernel(RaceWitness witness) {
    Step first = witness.waiting();
    Step second = witness.arriving();
    return marks
        .areIntended(first, second)
        .map(isIntended -> isIntended ? Kind.MARKED : Kind.RACE)
        .orElseGet(
            () ->
                isFlag(first, second) || isFlag(second, first) ? Kind.PERHAPS_ATOMICS : Kind.RACE);
  }

  /** One thread tests a word that another sets. */
  private boolean isFlag(Step read, Step write) {
    return read.kind().isRead()
        && arePrebuilt(List.of(read, write))
        && moves.areMoves(read, write)
        && branches.feedsBranch(read.site());
  }

  private boolean arePrebuilt(List<Step> steps) {
    return steps.stream().allMatch(step -> patched.contains(step.site().module()));
  }
}
