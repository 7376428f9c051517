package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** Names sites and symbols as a person knows them from the source. */
public final class Symbolizer implements AutoCloseable {
  /** What gcc adds to keep statics apart: {@code count.0}, {@code table.lto_priv.1}. */
  private static final Pattern STATIC_SUFFIX = Pattern.compile("(?<=.)(\\.lto_priv|\\.\\d+)+$");

  private final Modules modules;
  private final Fields fields;
  private final SourceFiles sources = new SourceFiles();
  private final Map<String, Addr2Line> debugInfo = new HashMap<>();
  private final Map<Site, List<Frame>> frames = new HashMap<>();
  private final Map<String, String> demangled = new HashMap<>();
  private final LineTool demangler = new LineTool("c++filt");

  public Symbolizer(Modules modules) {
    this(modules, () -> false);
  }

  /** Once it {@code mustStop}, the types of a large module are no longer read. */
  public Symbolizer(Modules modules, BooleanSupplier mustStop) {
    this.modules = modules;
    this.fields = new Fields(modules, this, mustStop);
  }

  /** The frames at a site, innermost inlined one first; never empty. */
  public synchronized List<Frame> frames(Site site) {
    return frames.computeIfAbsent(site, this::lookUp);
  }

  /** The source line of each of those frames. */
  public List<Anchor.Line> lines(Site site) {
    return frames(site).stream().map(sources::line).toList();
  }

  /** The source name of a symbol. */
  public synchronized String demangle(String symbol) {
    String name = STATIC_SUFFIX.matcher(symbol).replaceFirst("");
    if (!(name.startsWith("_Z") || name.startsWith("_R"))
        || name.chars().anyMatch(Character::isISOControl)) {
      return name;
    }
    return demangled.computeIfAbsent(
        name, _ -> demangler.ask(name, _ -> true).stream().findFirst().orElse(name));
  }

  public SourceFiles sources() {
    return sources;
  }

  public Fields fields() {
    return fields;
  }

  private List<Frame> lookUp(Site site) {
    List<Frame> found =
        modules
            .of(site.module())
            .map(file -> debugInfoOf(site.module(), file).frames(site.offset()))
            .orElse(List.of());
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

  private Addr2Line debugInfoOf(String module, ElfFile file) {
    return debugInfo.computeIfAbsent(
        module, _ -> new Addr2Line(Path.of(module), file, this::demangle));
  }

  private String symbolName(Site site) {
    return modules
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .map(symbol -> demangle(symbol.name()))
        .orElseGet(
            () -> LoadedModule.fileName(site.module()) + "+0x" + Long.toHexString(site.offset()));
  }

  @Override
  public synchronized void close() {
    debugInfo.values().forEach(Addr2Line::close);
    demangler.close();
  }
}
