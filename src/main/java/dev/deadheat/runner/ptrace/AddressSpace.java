package dev.deadheat.runner.ptrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.plan.Site;
import dev.deadheat.os.Proc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The memory of a traced process, and where its modules lie. */
final class AddressSpace implements AutoCloseable {
  /** {@code base} is what the loader has added to the file's addresses. */
  record Module(String path, long base, long start, long end) {}

  private static final long PAGE_MASK = -4096;
  private static final int MAPS_COLUMNS = 6;

  private final int pid;
  private final Modules files;
  private final FileChannel memory;
  private List<Module> modules = List.of();

  AddressSpace(int pid, Modules files) throws IOException {
    this.pid = pid;
    this.files = files;
    memory =
        FileChannel.open(
            Path.of("/proc/" + pid + "/mem"), StandardOpenOption.READ, StandardOpenOption.WRITE);
    refresh();
  }

  /** Those whose code is mapped. */
  List<Module> modules() {
    return modules;
  }

  /** Returns whether the modules have changed. */
  boolean refresh() {
    List<Module> found = new ArrayList<>();
    Map<String, Long> starts = new HashMap<>();
    for (String[] columns : mappings()) {
      if (columns.length < MAPS_COLUMNS || !columns[5].strip().startsWith("/")) {
        continue;
      }
      String path = columns[5].strip();
      if (Long.parseUnsignedLong(columns[2], 16) == 0 && !isNextPart(columns, starts.get(path))) {
        starts.put(path, bound(columns, 0));
      }
      Long start = starts.get(path);
      if (columns[1].charAt(2) == 'x' && start != null) {
        files.of(path).ifPresent(file -> found.add(module(path, file, start)));
      }
    }
    List<Module> old = modules;
    modules = found.stream().distinct().toList();
    return !modules.equals(old);
  }

  /** lld packs a small file's segments into one page, so that several mappings have offset 0. */
  private static boolean isNextPart(String[] columns, @Nullable Long start) {
    return start != null && bound(columns, 0) - start <= 3 * -PAGE_MASK;
  }

  private static Module module(String path, ElfFile file, long start) {
    List<ElfFile.Segment> segments = file.segments();
    long base = start - (segments.getFirst().address() & PAGE_MASK);
    ElfFile.Segment last = segments.getLast();
    return new Module(path, base, start, base + last.address() + last.memorySize());
  }

  /** Whether another process could write there. */
  boolean isShared(long address) {
    return mappings().stream()
        .anyMatch(
            columns ->
                bound(columns, 0) <= address
                    && address < bound(columns, 1)
                    && columns[1].endsWith("s"));
  }

  private List<String[]> mappings() {
    return new String(Proc.read(pid, "maps"), UTF_8)
        .lines()
        .map(line -> line.split(" ", MAPS_COLUMNS))
        .toList();
  }

  private static long bound(String[] columns, int index) {
    return Long.parseUnsignedLong(columns[0].split("-", -1)[index], 16);
  }

  Optional<Module> moduleAt(long address) {
    return modules.stream()
        .filter(module -> module.start() <= address && address < module.end())
        .findFirst();
  }

  Optional<Module> named(String path) {
    return modules.stream().filter(module -> module.path().equals(path)).findFirst();
  }

  Site siteOf(long address) {
    return moduleAt(address)
        .map(module -> new Site(module.path(), address - module.base()))
        .orElse(Site.UNKNOWN);
  }

  /** Fewer bytes, or none, where the mapped memory ends. */
  byte[] read(long address, int length) {
    byte[] bytes = new byte[length];
    try {
      int count = address < 0 ? 0 : memory.read(ByteBuffer.wrap(bytes), address);
      return count == length ? bytes : Arrays.copyOf(bytes, Math.max(0, count));
    } catch (IOException _) {
      return new byte[0];
    }
  }

  /** 0 if it is not mapped. */
  long word(long address) {
    return ByteBuffer.wrap(Arrays.copyOf(read(address, Long.BYTES), Long.BYTES))
        .order(ByteOrder.LITTLE_ENDIAN)
        .getLong();
  }

  /** Works on code too. Returns whether the memory is mapped. */
  boolean write(long address, byte... bytes) {
    try {
      return address >= 0 && memory.write(ByteBuffer.wrap(bytes), address) == bytes.length;
    } catch (IOException _) {
      return false;
    }
  }

  @Override
  public void close() {
    try {
      memory.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
