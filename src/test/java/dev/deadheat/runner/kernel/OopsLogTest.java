package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.BadInputException;
import dev.deadheat.testing.StockKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OopsLogTest {
  private static final String KASAN =
      """
      ==================================================================
      BUG: KASAN: slab-use-after-free in port_name drivers/demo/port.c:12 [inline]
      BUG: KASAN: slab-use-after-free in create_port+0x1f/0x90 drivers/demo/port.c:40
      Read of size 8 at addr ffff888012345678 by task repro/5012

      Call Trace:
       <TASK>
       __dump_stack lib/dump_stack.c:88 [inline]
       dump_stack_lvl+0xd9/0x1b0 lib/dump_stack.c:106
       kasan_report+0xda/0x110 mm/kasan/report.c:588
       port_name drivers/demo/port.c:12 [inline]
       create_port.isra.0+0x1f/0x90 drivers/demo/port.c:40 [demo]
       ? stale_guess+0x10/0x20
       __x64_sys_ioctl+0x18f/0x210 fs/ioctl.c:857
       </TASK>

      Allocated by task 5012:
       kzalloc include/linux/slab.h:721 [inline]
       new_port+0x22/0x80 drivers/demo/port.c:20

      Freed by task 5013:
       kfree+0x12/0x90 mm/slub.c:3800
       delete_port+0x40/0x60 drivers/demo/port.c:55

      The buggy address belongs to the object at ffff888012345600
       page_owner_frame+0x1/0x2
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"", "[   12.345678][ T5012] ", "Jan  5 10:00:00 host kernel: [ 12.3] "})
  void readsTheThreeStacksOfKasanWhateverPrecedesALine(String prefix) {
    OopsLog log =
        OopsLog.parse(
            KASAN.lines().map(line -> prefix + line).collect(Collectors.joining("\r\n\r\n")));

    assertThat(log.stacks())
        .containsExactly(
            List.of("port_name", "create_port"), List.of("new_port"), List.of("delete_port"));
    assertThat(log.modules()).containsExactly("demo");
    assertThat(log.isRace()).isFalse();
  }

  @Test
  void readsBothAccessesOfKcsan() {
    OopsLog log =
        OopsLog.parse(
            """
            BUG: KCSAN: data-race in set_flag / test_flag

            write to 0xffff888100000010 of 4 bytes by task 1 on cpu 0:
             set_flag+0x1/0x2 fs/demo.c:3
             do_syscall_64+0x1/0x2 arch/x86/entry/common.c:80

            read to 0xffff888100000010 of 4 bytes by interrupt on cpu 1:
             test_flag+0x1/0x2 fs/demo.c:9

            Reported by Kernel Concurrency Sanitizer on:
            """);

    assertThat(log.stacks()).containsExactly(List.of("set_flag"), List.of("test_flag"));
    assertThat(log.isRace()).isTrue();
  }

  @Test
  void readsTheFramesOfAnOldKernel() throws IOException {
    Path file = StockKernel.SOURCES.resolve("console/old_kernel.txt");

    assertThat(OopsLog.read(file).stacks().getFirst())
        .startsWith("run_timer_softirq", "__do_softirq");
    assertThat(ConsoleLog.parse(Files.readString(file)).getFirst().frames())
        .map(KernelReport.StackEntry::symbol)
        .startsWith("run_timer_softirq", "__do_softirq");
  }

  @Test
  void aLogThatIsCutOffGivesNoOtherFunction() {
    SplittableRandom random = new SplittableRandom(1);
    List<String> all = OopsLog.parse(KASAN).stacks().stream().flatMap(List::stream).toList();
    for (int round = 0; round < 200; round++) {
      String start = KASAN.substring(0, random.nextInt(KASAN.length()));
      assertThat(OopsLog.parse(start).stacks())
          .allSatisfy(stack -> assertThat(stack).isSubsetOf(all));
    }
  }

  @Test
  void refusesALogWithNoReport() throws IOException {
    Path log = Files.writeString(folder.resolve("boot log"), "Linux version 6.1.0\n");

    assertThatThrownBy(() -> OopsLog.read(log))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("has no report of a kernel");
  }
}
