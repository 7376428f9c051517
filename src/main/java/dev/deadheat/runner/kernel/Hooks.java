package dev.deadheat.runner.kernel;

import dev.deadheat.binary.elf.ElfFile.Symbol;
import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.binary.locks.LockPair;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The kernel's functions that mean something to the plugin. */
final class Hooks {
  /** Named as in the plugin's {@code role}. */
  enum Role {
    SYSTEM_CALL,
    SLEEPING_CALL,
    WAITING_CALL,
    LOADING_CALL,
    EXECUTING_CALL,
    FORKING_CALL,
    PAGE_FAULT,
    RELEASE_FILE,
    IDLE,
    RETURN,
    SLEEP,
    CREATE,
    WAKE,
    EXIT,
    LOCK,
    READ_LOCK,
    TRY_LOCK,
    TRY_READ_LOCK,
    UNLOCK,
    RCU_LOCK,
    RCU_UNLOCK,
    GRACE_PERIOD,
    QUEUE_WORK,
    ARM_TIMER,
    ARM_HRTIMER,
    ALLOCATE,
    CHECK_ALLOCATION,
    FREE,
    CACHE_FREE,
    BULK_FREE,
    FILL,
    COPY,
    FAILURE
  }

  /** Unless it is for any caller, only calls from traced code count. */
  record Hook(long low, long high, Role role, boolean isForAnyCaller) {}

  private record Rule(Role role, boolean isForAnyCaller, Pattern names) {
    Rule(Role role, boolean isForAnyCaller, String names) {
      this(role, isForAnyCaller, Pattern.compile(names));
    }
  }

  /** Before Linux 4.17 the prefix is sys_ or SyS_, which a few other functions have too. */
  private static final String CALL = "__x64_sys_";

  private static final Pattern OLD_CALL =
      Pattern.compile("^(sys|SyS)_(?!fillrect|copyarea|imageblit|dmi_|mmap_pgoff)");

  private static final String CHECK_OF_ALLOCATION = "alloc_debug_processing";

  private static final String WAITING = "(_(interruptible|killable|io))?(_nested)?";
  private static final String MASKING = "(_(bh|irq|irqsave|irqrestore))?(_nested)?";

  /**
   * Sleeping locks count whoever takes them, as the VFS does before it calls a filesystem. The
   * first rule that matches holds.
   */
  private static final List<Rule> RULES =
      List.of(
          new Rule(Role.SLEEPING_CALL, true, CALL + "((clock_)?nanosleep|p?select6?|p?poll)"),
          new Rule(Role.WAITING_CALL, true, CALL + "(futex|wait4|waitid)"),
          new Rule(
              Role.LOADING_CALL,
              true,
              CALL
                  + "(brk|mmap|mprotect|munmap|access|open(at)?|newf?stat(at)?|read|pread64|close|ptrace|setsid|chdir|dup2)"),
          new Rule(Role.EXECUTING_CALL, true, CALL + "execve(at)?"),
          new Rule(Role.FORKING_CALL, true, CALL + "(clone3?|v?fork)"),
          new Rule(Role.SYSTEM_CALL, true, CALL + "\\w+"),
          new Rule(Role.PAGE_FAULT, true, "(do|exc)_page_fault"),
          new Rule(Role.RELEASE_FILE, true, "__fput"),
          new Rule(Role.IDLE, true, "arch_cpu_idle_enter|tick_nohz_idle_enter"),
          new Rule(
              Role.RETURN,
              true,
              "syscall_exit_to_user_mode|run_timer_softirq|tasklet_(hi_)?action|net_[rt]x_action|blk_done_softirq|hrtimer_run_softirq"),
          new Rule(Role.SLEEP, false, "msleep\\w*|usleep_range\\w*|schedule_timeout\\w*"),
          new Rule(Role.CREATE, true, "wake_up_new_task"),
          new Rule(Role.WAKE, true, "try_to_wake_up"),
          new Rule(Role.EXIT, true, "do_exit"),
          new Rule(Role.LOCK, true, "(mutex_lock|down_write|down)" + WAITING),
          new Rule(Role.READ_LOCK, true, "down_read" + WAITING),
          new Rule(Role.UNLOCK, true, "mutex_unlock|up_read|up_write|up"),
          new Rule(Role.LOCK, false, "_raw_(spin|write)_lock" + MASKING),
          new Rule(Role.READ_LOCK, false, "_raw_read_lock" + MASKING),
          new Rule(Role.UNLOCK, false, "_raw_(spin|read|write)_unlock" + MASKING),
          new Rule(Role.TRY_LOCK, false, "(mutex|down_write|_raw_(spin|write))_trylock(_bh)?"),
          new Rule(Role.TRY_READ_LOCK, false, "(down|_raw)_read_trylock"),
          new Rule(Role.RCU_LOCK, true, "__s?rcu_read_lock"),
          new Rule(Role.RCU_UNLOCK, true, "__s?rcu_read_unlock"),
          new Rule(
              Role.GRACE_PERIOD,
              true,
              "synchronize_(s?rcu|sched)(_expedited)?|rcu_core|rcu_process_callbacks"),
          new Rule(Role.QUEUE_WORK, true, "queue_work_on"),
          new Rule(Role.ARM_TIMER, true, "(mod|add)_timer(_(on|global|local))?|timer_reduce"),
          new Rule(Role.ARM_HRTIMER, false, "hrtimer_start_range_ns"),
          new Rule(Role.CHECK_ALLOCATION, true, CHECK_OF_ALLOCATION),
          new Rule(
              Role.ALLOCATE,
              true,
              "_*(kmalloc|kmem_cache_alloc)(_(cache|node|lru|trace|track_caller|noprof))*"),
          new Rule(Role.FREE, true, "kfree"),
          new Rule(Role.FREE, false, "kvfree"),
          new Rule(Role.CACHE_FREE, true, "kmem_cache_free"),
          new Rule(Role.BULK_FREE, true, "kmem_cache_free_bulk"),
          new Rule(Role.FILL, false, "_*memset"),
          new Rule(Role.COPY, false, "_*mem(cpy|move)"),
          new Rule(
              Role.FAILURE,
              true,
              "oops_begin|__warn|warn_slowpath_common|v?panic|kasan_report\\w*|slab_bug"));

  /** Spares most of the kernel's names the rules. */
  private static final Pattern ANY_RULE =
      Pattern.compile(
          RULES.stream().map(rule -> rule.names().pattern()).collect(Collectors.joining("|")));

  private Hooks() {}

  /** By address. Where a found lock also has a known name, the name says more. */
  static Collection<Hook> of(KernelImage kernel, List<LockPair> foundLocks) {
    Map<Long, Hook> hooks = new TreeMap<>();
    boolean hasOldCalls = kernel.address(CALL + "read").isEmpty();
    // Each way to allocate passes that check, so it serves for them all.
    boolean checksAllocations = kernel.address(CHECK_OF_ALLOCATION).isPresent();
    for (Symbol symbol : kernel.file().functions()) {
      String name =
          hasOldCalls ? OLD_CALL.matcher(symbol.name()).replaceFirst(CALL) : symbol.name();
      if (ANY_RULE.matcher(name).matches()) {
        Rule rule =
            RULES.stream()
                .filter(each -> each.names().matcher(name).matches())
                .findFirst()
                .orElseThrow();
        if (rule.role() == Role.ALLOCATE && checksAllocations) {
          continue;
        }
        long low = symbol.address();
        long high = low + Math.max(symbol.size(), 1);
        hooks.putIfAbsent(low, new Hook(low, high, rule.role(), rule.isForAnyCaller()));
      }
    }
    for (LockPair pair : foundLocks) {
      Role role = pair.kind() == LockKind.COUNTING ? Role.READ_LOCK : Role.LOCK;
      hooks.putIfAbsent(pair.lock(), new Hook(pair.lock(), pair.lock() + 1, role, false));
      hooks.putIfAbsent(
          pair.unlock(), new Hook(pair.unlock(), pair.unlock() + 1, Role.UNLOCK, false));
    }
    return hooks.values();
  }
}
