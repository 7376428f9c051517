package dev.deadheat.binary;

import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.kernel.KernelSources;
import dev.deadheat.model.Frame;
import dev.deadheat.model.Site;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Names sites and symbols as a person knows them from the source. */
public final class Symbolizer implements AutoCloseable {
  /** What gcc adds to keep statics apart: {@code count.0}, {@code table.lto_priv.1}. */
  private static final Pattern STATIC_SUFFIX = Pattern.compile("(?<=.)(\\.lto_priv|\\.\\d+)+$");

  private final Modules modules;
  private final Map<String, Addr2Line> debugInfo = new HashMap<>();
  private final Map<Site, List<Frame>> frames = new HashMap<>();
  private final Map<String, String> demangled = new HashMap<>();
  private final Map<String, AtomicVariables> atomicVariables = new HashMap<>();
  private final LineTool demangler = new LineTool("c++filt");

  public Symbolizer(Modules modules) {
    this.modules = modules;
  }

  /** The frames at a site, innermost inlined one first; never empty. */
  public synchronized List<Frame> frames(Site site) {
    return frames.computeIfAbsent(site, this::lookUp);
  }

  /** The source name of a symbol. */
  public synchronized String demangle(String symbol) {
    String name = STATIC_SUFFIX.matcher(symbol).replaceFirst("");
    if (!name.startsWith("_Z") || name.chars().anyMatch(Character::isISOControl)) {
      return name;
    }
    return demangled.computeIfAbsent(
        name, _ -> demangler.ask(name, _ -> true).stream().findFirst().orElse(name));
  }

  /** Whether debug information gives the byte of a static variable an {@code _Atomic} type. */
  public synchronized boolean isAtomicVariable(Site data) {
    return modules
        .of(data.module())
        .flatMap(file -> file.dataAt(data.offset()))
        .filter(
            symbol -> {
              // clang puts a function's name before that of its static: main.count.
              String name = demangle(symbol.name()).replaceFirst(".*\\.", "");
              return atomicVariables
                  .computeIfAbsent(data.module(), AtomicVariables::of)
                  .isAtomic(name, data.offset() - symbol.address());
            })
        .isPresent();
  }

  private List<Frame> lookUp(Site site) {
    List<Frame> found =
        modules.of(site.module()).isPresent()
            ? debugInfo
                .computeIfAbsent(site.module(), Symbolizer::debugInfoOf)
                .frames(site.offset())
            : List.of();
    // Without debug information addr2line names the nearest symbol, even one that ends earlier.
    if (found.stream().allMatch(frame -> frame.file() == null)) {
      return List.of(new Frame(symbolName(site), null, 0));
    }
    return found.stream()
        .map(
            frame ->
                frame.function().equals(Addr2Line.UNKNOWN)
                    ? new Frame(symbolName(site), frame.file(), frame.line())
                    : frame)
        .toList();
  }

  private static Addr2Line debugInfoOf(String module) {
    Path file = Path.of(module);
    return KernelFiles.isKernelCode(file)
        ? new Addr2Line(KernelFiles.withDebugInfo(file).toString(), new KernelSources(file)::locate)
        : new Addr2Line(module, UnaryOperator.identity());
  }

  private String symbolName(Site site) {
    String fileName = site.module().substring(site.module().lastIndexOf('/') + 1);
    return modules
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .map(symbol -> demangle(symbol.name()))
        .orElseGet(() -> fileName + "+0x" + Long.toHexString(site.offset()));
  }

  @Override
  public synchronized void close() {
    debugInfo.values().forEach(Addr2Line::close);
    demangler.close();
  }
}
