package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.runner.kernel.KernelReport.Kind;
import dev.deadheat.runner.kernel.KernelReport.StackEntry;
import dev.deadheat.testing.StockKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The logs are what Debian's 6.1 printed when a module's function "provoke" made each mistake. */
class ConsoleLogTest {
  private static final List<String> LOGS =
      List.of("null_pointer", "bug", "warning", "double_free", "list", "hung_task", "rcu_stall");

  private static final List<String> CHATTER =
      List.of(
          "[    1.000000] XFS (vda): Mounting V5 Filesystem",
          "[    1.000000] DEBUG: no BUG: here",
          "[    1.000000] RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable",
          "[    1.000000] Kernel command line: oops=panic panic_on_warn=1",
          "[    1.000000] files[93]: segfault at 0 ip 0000000000401000 sp 00007ffc error 4",
          "[    1.000000] traps: files[93] general protection fault ip:401000 sp:7ffc error:0",
          "[    1.000000] BUG: KCSAN: data-race in one / other");

  @ParameterizedTest
  @CsvSource({
    "null_pointer, OOPS, null pointer dereference, provoke",
    "freed_pointer, USE_AFTER_FREE, fault on a pointer from freed memory, provoke",
    "bug, BUG, BUG at fault3.c:14, provoke",
    "warning, WARNING, warning at faults.c:15, provoke",
    "double_free, DOUBLE_FREE, object of kmalloc-1k freed twice, free_to_partial_list.cold",
    "write_after_free, USE_AFTER_FREE, write to a freed object of kmalloc-1k,"
        + " alloc_debug_processing",
    "overflow, OUT_OF_BOUNDS, write outside an object of kmalloc-1k, free_to_partial_list",
    "reference_count, USE_AFTER_FREE, reference count addition on 0, refcount_warn_saturate",
    "list, CORRUPTION, list_add double add, __list_add_valid.cold",
    "hung_task, HUNG_TASK, hung task, __schedule",
    "rcu_stall, STALL, RCU stall, delay_tsc",
  })
  void aRealReport(String name, Kind kind, String headline, String top) throws IOException {
    List<KernelReport> reports = ConsoleLog.parse(log(name).replace("\n", "\r\n"));
    assertThat(reports).hasSize(1);
    KernelReport report = reports.getFirst();
    assertThat(report.kind()).isEqualTo(kind);
    assertThat(report.headline()).isEqualTo(headline);
    assertThat(report.frames().getFirst().symbol()).isEqualTo(top);
    assertThat(report.frames())
        .extracting(StackEntry::symbol)
        .containsSubsequence("provoke", "start", "do_one_initcall")
        .doesNotHaveDuplicates();
    assertThat(report.frames())
        .filteredOn(frame -> frame.symbol().equals("provoke"))
        .allMatch(frame -> frame.module().startsWith("fault"));
  }

  /** From the format strings of checkers that the stock kernel lacks, and of other releases. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          BUG: KASAN: slab-use-after-free in f+0x10/0x20 [m]|USE_AFTER_FREE|KASAN: slab-use-after-free
          [    3.1][   T12] BUG: KASAN: slab-out-of-bounds in f+0x10/0x20|OUT_OF_BOUNDS|KASAN: slab-out-of-bounds
          BUG: KASAN: double-free or invalid-free in f+0x10/0x20|DOUBLE_FREE|KASAN: double-free
          BUG: KASAN: null-ptr-deref in f+0x10/0x20|OOPS|KASAN: null-ptr-deref
          BUG: KFENCE: use-after-free read in f+0x10/0x20|USE_AFTER_FREE|KFENCE: use-after-free
          Oops: general protection fault, probably for non-canonical address 0xdffffc0000000000: 0000 [#1] SMP KASAN|OOPS|general protection fault
          Oops: divide error: 0000 [#1] PREEMPT SMP|OOPS|divide error
          BUG: scheduling while atomic: files/93/0x00000002|BUG|scheduling while atomic
          BUG: Bad page state in process files  pfn:01234|BUG|Bad page state
          WARNING: possible circular locking dependency detected|WARNING|possible circular locking dependency detected
          watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [files:93]|STALL|soft lockup
          Kernel panic - not syncing: Attempted to kill init! exitcode=0x00000100|PANIC|panic: Attempted to kill init!
          """)
  void aFirstLine(String line, Kind kind, String headline) {
    assertThat(ConsoleLog.parse(line))
        .singleElement()
        .extracting(KernelReport::kind, KernelReport::headline)
        .containsExactly(kind, headline);
  }

  @Test
  void aPanicEndsTheReportBeforeItUnlessThatIsAStall() throws IOException {
    assertThat(ConsoleLog.parse(log("bug") + log("panic")))
        .extracting(KernelReport::kind)
        .containsExactly(Kind.BUG);
    assertThat(ConsoleLog.parse(log("rcu_stall") + log("panic")))
        .extracting(KernelReport::headline)
        .containsExactly("RCU stall", "panic: the volume is damaged");
  }

  @Property(tries = 60, seed = "1")
  void otherMessagesChangeNothing(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    List<String> lines = new ArrayList<>();
    List<KernelReport> expected = new ArrayList<>();
    for (int count = random.nextInt(4); count > 0; count--) {
      String log = log(LOGS.get(random.nextInt(LOGS.size())));
      expected.addAll(ConsoleLog.parse(log));
      lines.addAll(log.lines().toList());
    }
    for (int count = 0; count < 20; count++) {
      lines.add(random.nextInt(lines.size() + 1), CHATTER.get(random.nextInt(CHATTER.size())));
    }
    assertThat(ConsoleLog.parse(String.join("\n", lines)))
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("text")
        .isEqualTo(expected);
  }

  @Property(tries = 200, seed = "2")
  void aLogThatIsCutOffGivesTheStartOfItsStack(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    String log = log(LOGS.get(random.nextInt(LOGS.size())));
    List<String> whole = symbols(ConsoleLog.parse(log));
    List<String> part = symbols(ConsoleLog.parse(log.substring(0, random.nextInt(log.length()))));
    assertThat(whole.subList(0, part.size())).isEqualTo(part);
  }

  private static List<String> symbols(List<KernelReport> reports) {
    return reports.stream().flatMap(it -> it.frames().stream()).map(StackEntry::symbol).toList();
  }

  private static String log(String name) throws IOException {
    return Files.readString(StockKernel.SOURCES.resolve("console", name + ".txt"));
  }
}
