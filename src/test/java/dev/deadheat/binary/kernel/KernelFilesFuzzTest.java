package dev.deadheat.binary.kernel;

import static dev.deadheat.testing.Fuzzing.readsOrRefuses;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** Goes round {@link KernelCache}, which would keep a file for each input. */
class KernelFilesFuzzTest {
  /** With a place for each kind of patch that a boot makes. */
  private static final String CODE =
      """
      .text
      .globl _start
      _start: call *slot(%rip)
      thunked: call __x86_indirect_thunk_rax
      returns: .byte 0xe9; .long 0
      __x86_indirect_thunk_rax: ret
      .data
      slot: .quad _start
      .section .return_sites,"a"; .long returns - .
      .section .retpoline_sites,"a"; .long thunked - .
      .section .altinstructions,"a"; .long _start - ., 0, 0
      .section .modinfo,"a"; .asciz "name=seed", "depends=a,b", "vermagic=6.1 SMP"
      """;

  @TempDir static Path folder;

  static List<byte[]> modules() throws IOException {
    Shell.in(folder)
        .stdin(CODE + ".text; call printk\n")
        .run("gcc", "-xassembler", "-", "-c", "-o", "seed")
        .expect(0);
    return List.of(Files.readAllBytes(folder.resolve("seed")));
  }

  /** A stripped vmlinux for each layout of its symbols, and the last one as a bzImage. */
  static List<byte[]> images() throws IOException {
    List<byte[]> all = new ArrayList<>();
    Shell shell = Shell.in(folder).stdin(CODE + ".section .rodata; .align 8; .incbin \"table\"\n");
    for (KallsymsTest.Layout layout : KallsymsTest.Layout.values()) {
      Files.write(folder.resolve("table"), KallsymsTest.table(layout));
      String place = "-Wl,-n,--build-id=none,-Ttext=0x%x".formatted(KallsymsTest.TEXT);
      shell.run("gcc", "-xassembler", "-", "-nostdlib", "-static", "-s", place, "-oseed").expect(0);
      all.add(Files.readAllBytes(folder.resolve("seed")));
    }
    shell.run("gzip", "--force", "seed").expect(0);
    byte[] packed = Files.readAllBytes(folder.resolve("seed.gz"));
    byte[] bzImage = new byte[1024 + packed.length];
    ByteBuffer image = ElfReader.littleEndian(bzImage);
    image.put(0x1f1, (byte) 1).putInt(0x202, 0x53726448).putInt(0x24c, packed.length);
    image.put(1024, packed);
    all.add(bzImage);
    return all;
  }

  @MethodSource("modules")
  @FuzzTest
  void module(byte[] bytes) throws IOException {
    readsOrRefuses(
        folder.resolve("fuzzed.ko"), bytes, file -> boot(KernelModule.open(file).link()));
  }

  @MethodSource("images")
  @FuzzTest
  void image(byte[] bytes) throws IOException {
    readsOrRefuses(folder.resolve("fuzzed"), bytes, file -> boot(KernelImage.withSymbols(file)));
  }

  private static void boot(byte[] elf) {
    try {
      readsOrRefuses(
          folder.resolve("made"), elf, file -> BootPatches.applyTo(ElfFile.open(file)).functions());
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
