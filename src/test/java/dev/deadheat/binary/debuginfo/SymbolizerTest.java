package dev.deadheat.binary.debuginfo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import dev.deadheat.testing.MachineCode;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SymbolizerTest {
  private static final String NAME = "déjà vu: 2/log.cpp";
  private static final String SOURCE =
      """
      namespace app { int total;
      struct Log { void add(int n) { total += n; asm volatile("" ::: "memory"); } };
      inline void twice(int n) { for (int i = 0; i < n; i++) Log().add(i); } }
      extern "C" void run(int n) { app::twice(n); }
      int main() {}
      """;

  @TempDir Path folder;
  @AutoClose private final Symbolizer symbolizer = new Symbolizer(new Modules());

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void namesInlinedFramesInnermostFirst(Toolchain toolchain) {
    Site site = build(toolchain, "-g").call("run", "__tsan_write4");
    String file = folder.resolve(NAME).toString();
    assertThat(symbolizer.frames(site))
        .containsExactly(
            new Frame("app::Log::add(int)", file, 2),
            new Frame("app::twice(int)", file, 3),
            new Frame("run", file, 4));
  }

  @Test
  void namesAColdPartAfterItsFunction() {
    Shell shell = Shell.in(folder);
    shell.write("a.cpp", "int main(int count, char **) { if (count == 9) __builtin_abort(); }\n");
    shell.run("g++", "-O2", "-g", "a.cpp", "-o", "app").expect(0);
    Site site = new MachineCode(folder.resolve("app")).call("main.cold", "abort");
    assertThat(symbolizer.frames(site)).extracting(Frame::function).containsExactly("main");
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void placesAFunctionInItsHeader(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    Path header = shell.write("set.h", "int flag;\nstatic void set(void) { flag = 1; }\n");
    shell.write("a.c", "#include \"set.h\"\nint main(void) { set(); }\n");
    shell.run(Shell.CC, "-g", "a.c", "-o", "app").expect(0);
    Site site = new MachineCode(folder.resolve("app")).call("set", "__tsan_write4");
    assertThat(symbolizer.frames(site)).containsExactly(new Frame("set", header.toString(), 2));
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void namesInlinedFramesInSplitDwarf(Toolchain toolchain) {
    Site site = build(toolchain, "-g", "-gsplit-dwarf").call("run", "__tsan_write4");
    assertThat(symbolizer.frames(site))
        .extracting(frame -> frame.shortName() + " " + frame.position())
        .containsExactly("app::Log::add log.cpp:2", "app::twice log.cpp:3", "run log.cpp:4");
  }

  @ParameterizedTest
  @CsvSource({"GCC, -O0", "GCC, -gdwarf-5", "CLANG, -O0"})
  void keepsTheFileInLinkTimeOptimisation(Toolchain toolchain, String linkFlag) {
    Shell shell = toolchain.in(folder);
    Path source = shell.write("set.c", "int flag;\nvoid set(void) { flag = 1; }\n");
    shell.write("main.c", "extern int flag; void set(void); int main() { set(); return flag; }\n");
    shell.run(Shell.CC, "-g", "-flto", "-c", "set.c", "main.c").expect(0);
    shell.run(Shell.CC, "-flto", linkFlag, "set.o", "main.o", "-o", "app").expect(0);
    Site site = new MachineCode(folder.resolve("app")).call("set", "__tsan_write4");
    assertThat(symbolizer.frames(site)).containsExactly(new Frame("set", source.toString(), 2));
    if (!linkFlag.equals("-gdwarf-5")) {
      assertThat(shell.run("addr2line", "-e", "app", Long.toHexString(site.offset())).out())
          .as("without LLVM")
          .contains("set.c:2");
    }
  }

  @Test
  void fallsBackToTheSymbolAndThenToTheOffset() {
    Site site = build(Toolchain.GCC, "-g0").call("run", "__tsan_write4");
    assertThat(symbolizer.frames(site)).containsExactly(new Frame("run", null, 0));

    Shell.in(folder).run("strip", site.module(), "-o", "bare").expect(0);
    assertThat(symbolizer.frames(new Site(folder.resolve("bare").toString(), site.offset())))
        .containsExactly(new Frame("bare+0x" + Long.toHexString(site.offset()), null, 0));
    assertThat(symbolizer.frames(new Site("/gone/libx.so", 0x10)))
        .containsExactly(new Frame("libx.so+0x10", null, 0));
    assertThat(symbolizer.frames(new Site(site.module(), -1))).hasSize(1);
  }

  @Test
  void survivesFileNamesThatAreNotUtf8() {
    Shell shell = Shell.in(folder);
    shell.write("a.c", "#line 7 \"/caf\\351.c\"\nint main(void) { return 0; }\n");
    shell.run(Shell.CC, "-g", "a.c", "-o", "app").expect(0);
    assertThat(symbolizer.frames(new MachineCode(folder.resolve("app")).instruction("main", "ret")))
        .containsExactly(new Frame("main", "/caf\ufffd.c", 7));
  }

  @Test
  void startsTheToolAgainAfterItDiesAndEndsItOnClose() {
    MachineCode code = build(Toolchain.GCC, "-g");
    Site first = code.call("run", "__tsan_write4");
    assertThat(symbolizer.frames(first)).hasSize(3);
    assertThat(toolsFor(first)).hasSize(1).allMatch(ProcessHandle::destroyForcibly);

    assertThat(symbolizer.frames(code.instruction("main", "ret")).getFirst().line()).isEqualTo(5);
    symbolizer.close();
    assertThat(toolsFor(first)).isEmpty();
  }

  @Test
  void demanglesVariables() {
    assertThat(symbolizer.demangle("_ZN3app5totalE")).isEqualTo("app::total");
    assertThat(symbolizer.demangle("_ZZ4mainE5count")).isEqualTo("main::count");
    assertThat(symbolizer.demangle("_ZL5table.lto_priv.0")).isEqualTo("table");
    assertThat(symbolizer.demangle("count.0")).isEqualTo("count");
    assertThat(symbolizer.demangle("i")).isEqualTo("i");
  }

  private static List<ProcessHandle> toolsFor(Site site) {
    String folderName = Path.of(site.module()).getParent().getParent().toString();
    return ProcessHandle.current()
        .children()
        .filter(child -> child.info().commandLine().orElse("").contains(folderName))
        .toList();
  }

  private MachineCode build(Toolchain toolchain, String... debug) {
    Shell shell = toolchain.in(folder);
    Path program = shell.write(NAME, SOURCE).resolveSibling("the app");
    shell.run(Shell.CXX, "-O2", debug, "./" + NAME, "-o", program).expect(0);
    return new MachineCode(program);
  }
}
