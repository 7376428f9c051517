package dev.deadheat.binary.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.StockKernel;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Judges the pairs found in a kernel without names. The true pairs are model-labelled. */
class KernelLocksTest {
  private static final double LEAST_PRECISION = 0.9;

  private static final Pattern TRUE_PAIR =
      Pattern.compile(
          "(_raw_(?:spin|read|write))_lock(_bh|_irq|)/\\1_unlock\\2"
              + "|(_raw_(?:spin|read|write)|__bpf_spin)_lock_irqsave/\\3_unlock_irqrestore"
              + "|((?:ww_)?mutex)_lock(?:_interruptible|_killable|_io)?/\\4_unlock"
              + "|down_(read|write)(?:_interruptible|_killable)?/up_\\5");

  @TempDir Path folder;

  @Test
  void findsEveryFamily() throws IOException {
    KernelImage kernel = KernelImage.open(StockKernel.image());
    ElfFile nameless = KernelFiles.open(withoutNames(kernel));
    assertThat(nameless.functions()).isEmpty();
    List<String> pairs =
        LockFinder.find(nameless).pairs().stream()
            .map(pair -> name(kernel, pair.lock()) + "/" + name(kernel, pair.unlock()))
            .toList();
    assertThat(pairs)
        .contains(
            "_raw_spin_lock/_raw_spin_unlock",
            "_raw_spin_lock_irqsave/_raw_spin_unlock_irqrestore",
            "_raw_read_lock/_raw_read_unlock",
            "_raw_write_lock/_raw_write_unlock",
            "mutex_lock/mutex_unlock",
            "down_read/up_read",
            "down_write/up_write");
    assertThat((double) pairs.stream().filter(TRUE_PAIR.asMatchPredicate()).count() / pairs.size())
        .as("precision of %s", pairs)
        .isGreaterThanOrEqualTo(LEAST_PRECISION);
  }

  /** Strips the symbol table, and spoils the tokens by which kallsyms is found. */
  private Path withoutNames(KernelImage kernel) throws IOException {
    Path file = folder.resolve("vmlinux");
    Shell.in(folder).run("strip", kernel.elf(), "-o", file).expect(0);
    String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
    return Files.writeString(
        file, bytes.replace("7\0008\0009\0", "7\0008\0008\0"), StandardCharsets.ISO_8859_1);
  }

  private static String name(KernelImage kernel, long entry) {
    return kernel
        .file()
        .functionAt(entry)
        .filter(it -> it.address() == entry)
        .map(ElfFile.Symbol::name)
        .orElse("?");
  }
}
