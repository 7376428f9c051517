package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the member of a variable or heap block that some bytes belong to, by debug information. */
public final class Fields {
  private static final Pattern WORD = Pattern.compile("\\w+");
  private static final long MOST_DEBUG_BYTES = 50L << 20;

  /** Each takes a second or more to find. */
  private static final int MOST_KERNEL_UNITS = 24;

  private static final int MOST_KERNEL_SITES = 3;

  private final Modules modules;
  private final Symbolizer symbolizer;
  private final BooleanSupplier mustStop;
  private final Map<String, DebugInfo> debugInfo = new HashMap<>();
  private final Map<Site, DebugInfo> kernelUnits = new HashMap<>();
  private final Map<String, Optional<String>> kernelFiles = new HashMap<>();
  private final Map<Site, List<Scope>> scopes = new HashMap<>();

  Fields(Modules modules, Symbolizer symbolizer, BooleanSupplier mustStop) {
    this.mustStop = mustStop;
    this.modules = modules;
    this.symbolizer = symbolizer;
  }

  /** Whether the byte of a static variable has an {@code _Atomic} type. */
  public synchronized boolean isAtomic(Site data) {
    return variableAt(data)
        .filter(it -> debugInfoOf(data).isAtomic(it, data.offset() - it.address()))
        .isPresent();
  }

  /** The touch counts from the start of the variable, which is called {@code name}. */
  public synchronized Optional<Part> inGlobal(Site data, String name, Touch touch) {
    return variableAt(data).flatMap(it -> debugInfoOf(data).inGlobal(it, name, touch));
  }

  /**
   * The touch counts from the stack pointer at the function's entry hook, and so is negative in a
   * rewritten function.
   */
  public synchronized Optional<Part> inFrame(Site hook, Touch touch) {
    Optional<ElfFile> file = modules.of(hook.module());
    Optional<DebugInfo.Symbol> function = functionAt(hook);
    if (file.isEmpty() || function.isEmpty()) {
      return Optional.empty();
    }
    return (touch.offset() < 0
            ? Optional.of(Prologue.BEFORE)
            : Prologue.upTo(file.get(), function.get().address(), hook.offset()))
        .flatMap(bases -> debugInfoOf(hook).inFrame(function.get(), bases, touch));
  }

  /** The sites run from the inside out. */
  public synchronized Optional<Part> inBlock(
      long size, Touch touch, List<Site> allocation, List<Site> accesses) {
    boolean isOfKernel =
        Stream.concat(allocation.stream(), accesses.stream())
            .anyMatch(site -> kernelFileOf(site).isPresent());
    int most = isOfKernel ? MOST_KERNEL_SITES : Integer.MAX_VALUE;
    return new HeapBlock(size, isOfKernel, touch)
        .part(
            scopesOf(allocation.stream().limit(most).toList()),
            scopesOf(accesses.stream().limit(most).toList()));
  }

  /** The words on the source lines of these frames. */
  public synchronized Set<String> wordsAt(List<Frame> frames) {
    return frames.stream()
        .flatMap(frame -> WORD.matcher(symbolizer.sources().line(frame).text()).results())
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }

  private List<Scope> scopesOf(List<Site> sites) {
    return sites.stream()
        .flatMap(site -> scopes.computeIfAbsent(site, this::scopesAt).stream())
        .toList();
  }

  private List<Scope> scopesAt(Site site) {
    return functionAt(site)
        .filter(_ -> symbolizer.frames(site).getFirst().file() != null)
        .flatMap(function -> debugInfoOf(site).function(function))
        .map(function -> Scope.along(debugInfoOf(site), function, symbolizer.lines(site)))
        .orElse(List.of());
  }

  private Optional<DebugInfo.Symbol> variableAt(Site data) {
    return modules.of(data.module()).flatMap(file -> file.dataAt(data.offset())).map(this::symbol);
  }

  private Optional<DebugInfo.Symbol> functionAt(Site site) {
    return modules
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .map(this::symbol);
  }

  private DebugInfo.Symbol symbol(ElfFile.Symbol symbol) {
    String name = symbolizer.demangle(symbol.name()).replaceAll(" ?\\[(abi:|clone )[^]]*]", "");
    // clang puts a function's name before that of its static: main.count.
    String last = new Frame(name, null, 0).shortName().replaceFirst(".*(::|\\.)", "");
    return new DebugInfo.Symbol(symbol.name(), last, symbol.address(), symbol.size());
  }

  /** Of a file with too much to read, only a kernel's code has any: that of its own unit. */
  private DebugInfo debugInfoOf(Site site) {
    Optional<String> kernel = kernelFileOf(site);
    String file = kernel.orElse(site.module());
    if (!isTooLarge(file, kernel.isPresent() ? MOST_DEBUG_BYTES / 10 : MOST_DEBUG_BYTES)) {
      return debugInfo.computeIfAbsent(file, _ -> new DebugInfo(Readelf.unitsOf(file, mustStop)));
    }
    OptionalLong offset =
        kernel
            .flatMap(modules::of)
            .map(elf -> UnitRanges.unitAt(elf, site.offset()))
            .orElse(OptionalLong.empty());
    Site unit = new Site(file, offset.orElse(-1));
    return offset.isPresent()
            && (kernelUnits.size() < MOST_KERNEL_UNITS || kernelUnits.containsKey(unit))
        ? kernelUnits.computeIfAbsent(
            unit, _ -> new DebugInfo(Readelf.unitAt(file, unit.offset(), mustStop)))
        : new DebugInfo(List.of());
  }

  /** The file that has the debug information, if the site is in a kernel or a module. */
  private Optional<String> kernelFileOf(Site site) {
    return kernelFiles.computeIfAbsent(
        site.module(),
        module ->
            modules
                .of(module)
                .filter(KernelFiles::isKernelCode)
                .map(_ -> KernelFiles.withDebugInfo(Path.of(module)).toString()));
  }

  private boolean isTooLarge(String module, long limit) {
    return modules
        .of(module)
        .flatMap(file -> file.section(".debug_info"))
        .filter(section -> section.size() > limit)
        .isPresent();
  }
}
