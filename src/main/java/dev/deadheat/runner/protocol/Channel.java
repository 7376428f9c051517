package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.finding.TsanDefaults;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Site;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/** The memory that is shared with the probe. It mirrors probe/base/protocol.h. */
public final class Channel {
  public static final long PROTOCOL_VERSION = 3;

  static final int PLAN = 64;
  static final int WATCHED = 4_231_168;
  static final int POINTS = 6_328_320;
  static final int WEIGHTS = 6_590_464;
  static final int SWITCHES = 6_606_848;
  static final int CALL_PLAN = 35_966_976;

  private static final int VERSION = 0;
  private static final int SERVER_PID = 8;
  private static final int MODULE_COUNT = 16;
  private static final int TAKES_ANY_PROGRAM = 24;
  private static final int MAKES_CODE = 32;
  private static final int HAS_OTHER_ALLOCATOR = 40;
  private static final int RUN_PID = 48;
  private static final int TALLY = 256;
  private static final int SEATS_USED = 408;
  private static final int RING_HEAD = 448;
  private static final int RING_TAIL = 512;
  private static final int SEATS = 1024;
  private static final int MODULES = 36_864;
  private static final int RING = 31_772_672;
  private static final int CALL_PLAN_BYTES = 24 + 16 * CallControl.MOST_PAIRS;
  private static final int LESSONS_BYTES = 2072;
  private static final int TSAN_DEFAULTS = CALL_PLAN + CALL_PLAN_BYTES + LESSONS_BYTES;
  private static final int TSAN_DEFAULTS_ROOM = 1 << 22;

  private static final int MAX_MODULES = 1024;
  private static final int MAX_LIVE_THREADS = 4096;
  private static final int MODULE_BYTES = 4096;
  private static final int PATCHING_NONE = 1;
  private static final int PATCHING_READY = 2;
  private static final int PATCHING_DEFERRED = 4;
  private static final int PATCHING_REQUESTED = 5;
  private static final int RING_EVENTS = 1 << 17;
  private static final int SEALED_BYTES = 4096;
  private static final int SITE_MODULE_SHIFT = 48;
  private static final long SITE_EXIT = 0xFFFFL << SITE_MODULE_SHIFT;

  /** The fields of {@code struct tally}. */
  public enum Count {
    STATUS(0),
    VERDICT(1),
    LIMIT(2),
    STEPS(3),
    CHOICES(4),
    CLOCK(5),
    STALLED(6),
    BROKEN_HOLDS(7),
    DIVERGED_AT(8),
    USEFUL_SWITCHES(9),
    SAMPLED(10),
    CALLS(11),
    HURRIED(12),
    OTHER_WORK(13),
    BUSY_WAKINGS(14);

    private final int index;

    Count(int index) {
      this.index = index;
    }
  }

  private final ByteBuffer memory;
  private final List<String> modulePaths = new ArrayList<>();
  private final Map<String, Integer> moduleNumbers = new HashMap<>();
  private long tail;
  private long seal;
  private boolean isRingDamaged;

  public Channel(Path file) throws IOException {
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      long size = TSAN_DEFAULTS + Long.BYTES + TSAN_DEFAULTS_ROOM;
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, size)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** A writer that starts at the offset. */
  ByteBuffer at(int offset) {
    return memory.duplicate().order(ByteOrder.LITTLE_ENDIAN).position(offset);
  }

  public long version() {
    return memory.getLong(VERSION);
  }

  public long count(Count count) {
    return memory.getLong(TALLY + count.index * Long.BYTES);
  }

  /** Lets the next probe claim the channel: in any program, or only in one that may use threads. */
  public void offer(boolean toAnyProgram) {
    memory.putLong(SERVER_PID, 0).putLong(TAKES_ANY_PROGRAM, toAnyProgram ? 1 : 0);
  }

  public long serverProcess() {
    return memory.getLong(SERVER_PID);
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
    sum.update(memory.slice(VERSION, MODULE_COUNT - VERSION));
    sum.update(memory.slice(PLAN, TALLY - PLAN));
    sum.update(memory.slice(RING_TAIL + Long.BYTES, SEATS - RING_TAIL - Long.BYTES));
    for (int table : new int[] {WATCHED, POINTS, WEIGHTS, SWITCHES, CALL_PLAN}) {
      sum.update(memory.slice(table, SEALED_BYTES));
    }
    return sum.getValue();
  }

  public Optional<ProcessHandle> runningProcess() {
    long id = memory.getLong(RUN_PID);
    return id > 1 ? ProcessHandle.of(id) : Optional.empty();
  }

  public boolean makesCode() {
    return memory.getLong(MAKES_CODE) != 0;
  }

  public boolean hasOtherAllocator() {
    return memory.getLong(HAS_OTHER_ALLOCATOR) != 0;
  }

  /** Those of all programs that have run so far. */
  public List<TsanDefaults> tsanDefaults() {
    int length = Math.clamp(memory.getLong(TSAN_DEFAULTS), 0, TSAN_DEFAULTS_ROOM);
    VarHandle.acquireFence();
    String[] texts =
        UTF_8.decode(memory.slice(TSAN_DEFAULTS + Long.BYTES, length)).toString().split("\0", -1);
    return IntStream.range(0, texts.length / 2)
        .mapToObj(index -> new TsanDefaults(texts[2 * index], texts[2 * index + 1]))
        .toList();
  }

  public void clearForRun() {
    tail = 0;
    int seats = Math.clamp(memory.getLong(SEATS_USED), 0, MAX_LIVE_THREADS);
    for (int offset = TALLY; offset < SEATS + seats * Long.BYTES; offset += Long.BYTES) {
      memory.putLong(offset, 0);
    }
  }

  public void drain(EventDecoder decoder) {
    long head = memory.getLong(RING_HEAD);
    VarHandle.acquireFence();
    isRingDamaged |= memory.getLong(RING_TAIL) != tail || head < tail || head - tail > RING_EVENTS;
    for (; !isRingDamaged && tail < head; tail++) {
      decoder.decode(memory, RING + Math.floorMod(tail, RING_EVENTS) * EventDecoder.EVENT_BYTES);
    }
    VarHandle.releaseFence();
    memory.putLong(RING_TAIL, head);
  }

  public int moduleCount() {
    readNewModules();
    return modulePaths.size();
  }

  public String modulePath(int index) {
    return modulePaths.get(index);
  }

  public boolean hasOwnHooks(int index) {
    return memory.getInt(MODULES + index * MODULE_BYTES) != 0;
  }

  public boolean isPatched(int index) {
    return memory.getInt(MODULES + index * MODULE_BYTES + Integer.BYTES) == PATCHING_READY;
  }

  public void decidePatching(int index, boolean hasImage) {
    VarHandle.releaseFence();
    memory.putInt(
        MODULES + index * MODULE_BYTES + Integer.BYTES, hasImage ? PATCHING_READY : PATCHING_NONE);
  }

  /** Leaves the decision until a process asks for it. */
  public void deferPatching(int index) {
    memory.putInt(MODULES + index * MODULE_BYTES + Integer.BYTES, PATCHING_DEFERRED);
  }

  public boolean isPatchRequested(int index) {
    return memory.getInt(MODULES + index * MODULE_BYTES + Integer.BYTES) == PATCHING_REQUESTED;
  }

  public Site decode(long site) {
    if (site == SITE_EXIT) {
      return Site.EXIT;
    }
    int number = (int) (site >>> SITE_MODULE_SHIFT);
    if (number > modulePaths.size()) {
      readNewModules();
    }
    return number == 0 || number > modulePaths.size()
        ? Site.UNKNOWN
        : new Site(modulePaths.get(number - 1), site & ((1L << SITE_MODULE_SHIFT) - 1));
  }

  /** Only between runs, because it may add a module that no run has loaded yet. */
  long encode(Site site) {
    if (!site.isInFile()) {
      return site.equals(Site.EXIT) ? SITE_EXIT : 0;
    }
    if (!moduleNumbers.containsKey(site.module())) {
      register(site.module());
    }
    return (long) moduleNumbers.getOrDefault(site.module(), 0) << SITE_MODULE_SHIFT | site.offset();
  }

  private void register(String path) {
    readNewModules();
    byte[] bytes = path.getBytes(UTF_8);
    int index = modulePaths.size();
    if (moduleNumbers.containsKey(path)
        || index == MAX_MODULES
        || bytes.length >= MODULE_BYTES - Long.BYTES) {
      return;
    }
    memory.put(MODULES + index * MODULE_BYTES + Long.BYTES, bytes);
    memory.putLong(MODULE_COUNT, index + 1);
    readNewModules();
  }

  private void readNewModules() {
    int count = Math.clamp(memory.getLong(MODULE_COUNT), 0, MAX_MODULES);
    VarHandle.acquireFence();
    while (modulePaths.size() < count) {
      int start = MODULES + modulePaths.size() * MODULE_BYTES + Long.BYTES;
      int length = 0;
      while (length < MODULE_BYTES - Long.BYTES && memory.get(start + length) != 0) {
        length++;
      }
      String path = UTF_8.decode(memory.slice(start, length)).toString();
      modulePaths.add(path);
      moduleNumbers.put(path, modulePaths.size());
    }
  }
}
