package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.kernel.KernelSources;
import dev.deadheat.model.finding.Frame;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The frames of one module, as binutils' {@code addr2line} reads them. It does not read split
 * DWARF, and loses files in the DWARF 5 of gcc's link-time optimiser. There LLVM's is asked, if
 * installed.
 */
final class Addr2Line implements AutoCloseable {
  static final String UNKNOWN = "??";

  /** An answer has no end mark, so each question is followed by one whose answer is known. */
  private static final String END_ADDRESS = "0xffffffffffffffff";

  /** gcc's name for the unit that it makes at link time. */
  private static final String LINK_TIME_UNIT = "/<artificial>";

  private static final int END_LINES = 3;
  private static final Pattern LOCATION =
      Pattern.compile("(.*):(\\d{1,9}|\\?)(?: \\(discriminator \\d+\\))?", Pattern.DOTALL);

  private final String module;
  private final boolean isSplit;

  /** May replace the recorded path of a source file. */
  private final UnaryOperator<String> sources;

  private final UnaryOperator<String> demangler;
  private final LineTool binutils;
  private final LineTool llvm;

  Addr2Line(Path path, ElfFile file, UnaryOperator<String> demangler) {
    boolean isKernel = KernelFiles.isKernelCode(path);
    module = (isKernel ? KernelFiles.withDebugInfo(path) : path).toString();
    isSplit = !isKernel && file.hasSection(".debug_addr") && file.hasSection(".debug_gnu_pubnames");
    sources = isKernel ? new KernelSources(path)::locate : UnaryOperator.identity();
    this.demangler = demangler;
    binutils = new LineTool("addr2line", "-a", "-f", "-i", "-C", "-e", module);
    // Its own demangler spells some names differently.
    llvm = new LineTool("llvm-addr2line", "-a", "-f", "-i", "-e", module);
  }

  /** Innermost first. Frames may lack a file, and their function may be {@link #UNKNOWN}. */
  List<Frame> frames(long address) {
    List<Frame> frames = ask(binutils, address);
    // The first answer for a function with no linkage name gives the symbol that covers the
    // address. That is another's if the function is inlined, or if this is its cold part.
    if (frames.size() > 1
        || frames.stream().anyMatch(frame -> frame.function().contains(".cold"))) {
      frames = ask(binutils, address);
    }
    if (!isSplit && frames.stream().noneMatch(Addr2Line::hasLostFile)) {
      return frames;
    }
    List<Frame> better = ask(llvm, address);
    return better.stream().allMatch(frame -> frame.file() == null)
        ? frames
        : better.stream()
            .map(frame -> new Frame(demangler.apply(frame.function()), frame.file(), frame.line()))
            .toList();
  }

  private static boolean hasLostFile(Frame frame) {
    return frame.file() != null && frame.file().endsWith(LINK_TIME_UNIT);
  }

  private List<Frame> ask(LineTool tool, long address) {
    List<String> lines =
        tool.ask("0x" + Long.toHexString(address) + "\n" + END_ADDRESS, Addr2Line::isComplete);
    List<Frame> frames = new ArrayList<>();
    for (int index = 1; index + 1 < lines.size() - END_LINES; index += 2) {
      frames.add(frame(lines.get(index), lines.get(index + 1)));
    }
    return frames;
  }

  private static boolean isComplete(List<String> lines) {
    return lines.size() > END_LINES && lines.get(lines.size() - END_LINES).equals(END_ADDRESS);
  }

  private Frame frame(String function, String location) {
    Matcher parts = LOCATION.matcher(location);
    if (!parts.matches()) {
      return new Frame(function, null, 0);
    }
    String file = parts.group(1);
    int line = parts.group(2).equals("?") ? 0 : Integer.parseInt(parts.group(2));
    // A bare name with no line comes from the symbol table, and is often another file's.
    boolean known = !file.equals(UNKNOWN) && (line > 0 || file.startsWith("/"));
    return known ? new Frame(function, locate(file), line) : new Frame(function, null, 0);
  }

  /** A build may record relative paths, as Debian's do. They stay so if the file is not here. */
  private String locate(String file) {
    try {
      Path path = Path.of(sources.apply(file)).normalize();
      if (!path.isAbsolute()) {
        for (Path guess : List.of(Path.of(module).resolveSibling(path), path.toAbsolutePath())) {
          if (Files.exists(guess)) {
            return guess.normalize().toString();
          }
        }
      }
      return path.toString();
    } catch (InvalidPathException e) {
      return file;
    }
  }

  @Override
  public void close() {
    binutils.close();
    llvm.close();
  }
}
