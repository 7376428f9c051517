package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.finding.TsanDefaults;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.probe.Probe.ModuleEntry;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** The memory that is shared with the probe: {@code struct channel}. */
public final class Channel {
  private static final EnumCodes<BlindSpot> BLIND_SPOTS =
      new EnumCodes<>(BlindSpot.class, "BLIND_", Probe::named);
  private static final int SEALED_BYTES = 4096;

  private final ByteBuffer memory;
  private final List<String> modulePaths = new ArrayList<>();
  private final Map<String, Integer> moduleNumbers = new HashMap<>();
  private long tail;
  private long seal;
  private int markCount;
  private boolean isRingDamaged;

  public Channel(Path file) throws IOException {
    memory = SharedMemory.map(file, Probe.Channel.SIZEOF);
  }

  ByteBuffer at(int offset) {
    return SharedMemory.at(memory, offset);
  }

  private static int module(int index) {
    return Probe.Channel.MODULES + index * ModuleEntry.SIZEOF;
  }

  public long version() {
    return memory.getLong(Probe.Channel.VERSION);
  }

  /** {@code field} is one of {@link Probe.Tally}. */
  public long count(int field) {
    return memory.getLong(Probe.Channel.TALLY + field);
  }

  /** Lets the next probe claim the channel: in any program, or only in one that may use threads. */
  public void offer(boolean toAnyProgram) {
    memory
        .putLong(Probe.Channel.SERVER_PID, 0)
        .putLong(Probe.Channel.TAKES_ANY_PROGRAM, toAnyProgram ? 1 : 0);
  }

  public long serverProcess() {
    return memory.getLong(Probe.Channel.SERVER_PID);
  }

  /** Call it when the plan is written. */
  public void seal() {
    seal = checksum();
  }

  /** Whether the run has written where only Deadheat does, or has upset the ring. */
  public boolean isDamaged() {
    return isRingDamaged || seal != checksum();
  }

  /** Of each table only the start, which is all that most plans use. */
  private long checksum() {
    CRC32C sum = new CRC32C();
    sum.update(
        memory.slice(Probe.Channel.VERSION, Probe.Channel.MODULE_COUNT - Probe.Channel.VERSION));
    sum.update(memory.slice(Probe.Channel.PLAN, Probe.Channel.TALLY - Probe.Channel.PLAN));
    int padding = Probe.Channel.RING_TAIL + Long.BYTES;
    sum.update(memory.slice(padding, Probe.Channel.PARK_SLOTS - padding));
    for (int table :
        new int[] {
          Probe.Channel.WATCHED,
          Probe.Channel.POINTS,
          Probe.Channel.WEIGHTS,
          Probe.Channel.SWITCHES,
          Probe.Channel.CALL_PLAN
        }) {
      sum.update(memory.slice(table, SEALED_BYTES));
    }
    return sum.getValue();
  }

  public List<BlindSpot> blindSpots() {
    long seen = memory.getLong(Probe.Channel.BLIND_SPOTS);
    return Stream.of(BlindSpot.values())
        .filter(spot -> (seen & BLIND_SPOTS.encode(spot)) != 0)
        .toList();
  }

  /** Those of all programs that have run so far. */
  public List<TsanDefaults> tsanDefaults() {
    ByteBuffer record = at(Probe.Channel.TSAN_DEFAULTS);
    int length =
        Math.clamp(record.getLong(Probe.TsanDefaults.LENGTH), 0, Probe.TsanDefaults.TEXTS_ELEMENTS);
    VarHandle.acquireFence();
    String[] texts =
        UTF_8.decode(record.slice(Probe.TsanDefaults.TEXTS, length)).toString().split("\0", -1);
    return IntStream.range(0, texts.length / 2)
        .mapToObj(index -> new TsanDefaults(texts[2 * index], texts[2 * index + 1]))
        .toList();
  }

  public void clearForRun() {
    tail = 0;
    long slots = memory.getLong(Probe.Channel.WATCH + Probe.Watch.SLOTS_USED);
    int end =
        Probe.Channel.PARK_SLOTS
            + Math.clamp(slots, 0, Probe.MAX_LIVE_THREADS) * Probe.ParkSlot.SIZEOF;
    for (int offset = Probe.Channel.TALLY; offset < end; offset += Long.BYTES) {
      memory.putLong(offset, 0);
    }
  }

  public void drain(EventDecoder decoder) {
    long head = memory.getLong(Probe.Channel.RING_HEAD);
    VarHandle.acquireFence();
    isRingDamaged |=
        memory.getLong(Probe.Channel.RING_TAIL) != tail
            || head < tail
            || head - tail > Probe.RING_EVENTS;
    for (; !isRingDamaged && tail < head; tail++) {
      decoder.decode(
          memory, Probe.Channel.RING + Math.floorMod(tail, Probe.RING_EVENTS) * Probe.Event.SIZEOF);
    }
    VarHandle.releaseFence();
    memory.putLong(Probe.Channel.RING_TAIL, head);
  }

  public int moduleCount() {
    readNewModules();
    return modulePaths.size();
  }

  public String modulePath(int index) {
    return modulePaths.get(index);
  }

  public boolean hasOwnHooks(int index) {
    return memory.getInt(module(index) + ModuleEntry.INSTRUMENTED) != 0;
  }

  public boolean isPatched(int index) {
    return memory.getInt(module(index) + ModuleEntry.PATCHING) == Probe.PATCHING_READY;
  }

  public void decidePatching(int index, boolean hasImage) {
    VarHandle.releaseFence();
    memory.putInt(
        module(index) + ModuleEntry.PATCHING,
        hasImage ? Probe.PATCHING_READY : Probe.PATCHING_NONE);
  }

  /** Leaves the decision until a process asks for it. */
  public void deferPatching(int index) {
    memory.putInt(module(index) + ModuleEntry.PATCHING, Probe.PATCHING_DEFERRED);
  }

  public boolean isPatchRequested(int index) {
    return memory.getInt(module(index) + ModuleEntry.PATCHING) == Probe.PATCHING_REQUESTED;
  }

  /**
   * Modules must come in their order. One whose marks do not fit counts as having no hooks.
   *
   * @param kind the probe's {@code module_kind}
   */
  public void describeModule(int index, int kind, SortedMap<Long, Integer> marks) {
    ByteBuffer table = at(Probe.Channel.HOOKLESS);
    boolean fits = marks.size() <= Probe.MAX_HOOKLESS_MARKS - markCount;
    if (fits) {
      long module = (index + 1L) << Probe.SITE_MODULE_SHIFT;
      marks.forEach(
          (offset, mark) ->
              table.putLong(
                  Probe.Hookless.MARKS + markCount++ * Long.BYTES,
                  (module | offset) << Probe.MARK_BITS | mark));
    }
    VarHandle.releaseFence();
    table.putLong(Probe.Hookless.MARK_COUNT, markCount);
    VarHandle.releaseFence();
    table.putInt(Probe.Hookless.KINDS + index * Integer.BYTES, fits ? kind : Probe.MODULE_FOREIGN);
  }

  public Site decode(long site) {
    if (site == Probe.SITE_EXIT) {
      return Site.EXIT;
    }
    int number = (int) (site >>> Probe.SITE_MODULE_SHIFT);
    if (number > modulePaths.size()) {
      readNewModules();
    }
    return number == 0 || number > modulePaths.size()
        ? Site.UNKNOWN
        : new Site(modulePaths.get(number - 1), site & ((1L << Probe.SITE_MODULE_SHIFT) - 1));
  }

  /** Only between runs, because it may add a module that no run has loaded yet. */
  long encode(Site site) {
    if (!site.isInFile()) {
      return site.equals(Site.EXIT) ? Probe.SITE_EXIT : 0;
    }
    if (!moduleNumbers.containsKey(site.module())) {
      register(site.module());
    }
    return (long) moduleNumbers.getOrDefault(site.module(), 0) << Probe.SITE_MODULE_SHIFT
        | site.offset();
  }

  private void register(String path) {
    readNewModules();
    byte[] bytes = path.getBytes(UTF_8);
    int index = modulePaths.size();
    if (moduleNumbers.containsKey(path)
        || index == Probe.MAX_MODULES
        || bytes.length >= ModuleEntry.PATH_ELEMENTS) {
      return;
    }
    memory.put(module(index) + ModuleEntry.PATH, bytes);
    memory.putLong(Probe.Channel.MODULE_COUNT, index + 1);
    readNewModules();
  }

  private void readNewModules() {
    int count = Math.clamp(memory.getLong(Probe.Channel.MODULE_COUNT), 0, Probe.MAX_MODULES);
    VarHandle.acquireFence();
    while (modulePaths.size() < count) {
      int start = module(modulePaths.size()) + ModuleEntry.PATH;
      String field = UTF_8.decode(memory.slice(start, ModuleEntry.PATH_ELEMENTS)).toString();
      String path = field.split("\0", 2)[0];
      modulePaths.add(path);
      moduleNumbers.put(path, modulePaths.size());
    }
  }
}
