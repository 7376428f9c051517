package dev.deadheat.binary.elf;

import static dev.deadheat.testing.Fuzzing.readsOrRefuses;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.deadheat.binary.locks.LockFinder;
import dev.deadheat.patch.PatchImage;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** All that reads a program or a library. */
class ElfFuzzTest {
  @TempDir static Path folder;

  /** Small, yet with imports, a lock, a landing pad and a jump table. */
  static List<byte[]> libraries() throws IOException {
    Shell.in(folder)
        .stdin(
            """
            int word, work(int);
            void lock() { while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE)) work(0); }
            struct Guard { ~Guard() { __atomic_store_n(&word, 0, __ATOMIC_RELEASE); } };
            int choose(int n) {
              lock();
              Guard guard;
              switch (n) { case 0: work(1); case 1: work(2); case 2: work(3); case 3: work(4); case 4: work(5); }
              return n;
            }
            """)
        .run(
            List.of("g++", "-xc++", "-", "-O1", "-shared", "-fPIC", "-nostdlib", "-o", "seed.so"),
            "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16")
        .expect(0);
    return List.of(Files.readAllBytes(folder.resolve("seed.so")));
  }

  @MethodSource("libraries")
  @FuzzTest
  void tables(byte[] bytes) throws IOException {
    readsOrRefuses(folder.resolve("fuzzed"), bytes, path -> readTables(ElfFile.open(path)));
  }

  @MethodSource("libraries")
  @FuzzTest
  void code(byte[] bytes) throws IOException {
    readsOrRefuses(
        folder.resolve("fuzzed"),
        bytes,
        path -> {
          ElfFile file = ElfFile.open(path);
          LockFinder.find(file);
          PatchImage.of(file, PatchImage.Hooks.ACCESSES_AND_FEEDBACK);
        });
  }

  private static void readTables(ElfFile file) {
    file.importedSymbols();
    file.exportsAmong(List.of("word"));
    file.ownSymbolSlots().keySet().forEach(file::importAt);
    file.variables().forEach(symbol -> file.dataAt(symbol.address()));
    file.functions().forEach(symbol -> file.functionAt(symbol.address()));
    CallFrames frames = new CallFrames(file);
    for (UnwindTable.Entry entry : file.unwindEntries()) {
      assertThat(entry.end()).isGreaterThan(entry.start());
      frames.caller(entry.end() - 1, new long[CallFrames.REGISTERS], address -> address);
    }
  }
}
