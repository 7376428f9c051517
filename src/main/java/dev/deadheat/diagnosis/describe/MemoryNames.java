package dev.deadheat.diagnosis.describe;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Fields;
import dev.deadheat.binary.debuginfo.Part;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.debuginfo.Touch;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Globals, heap blocks and stacks in words: by their fields, where debug information has them. */
final class MemoryNames {
  /** Callers further out than this seldom name the memory. */
  private static final int MOST_SITES = 8;

  private static final String VTABLE = "vtable for ";

  private final Modules modules;
  private final Symbolizer symbolizer;
  private final Fields fields;
  private final Set<String> own;

  /** Only the debug information of the program's {@code own} modules is read. */
  MemoryNames(Modules modules, Symbolizer symbolizer, Set<String> own) {
    this.modules = modules;
    this.symbolizer = symbolizer;
    this.fields = symbolizer.fields();
    this.own = own;
  }

  Variable global(Site site, List<Step> accesses) {
    Optional<ElfFile.Symbol> found = variableAt(site);
    if (found.isEmpty()) {
      String place = addressOf(site);
      return new Variable("the global at " + place, place, List.of());
    }
    String name = symbolizer.demangle(found.get().name());
    long offset = site.offset() - found.get().address();
    Optional<Part> part = inGlobal(site, name, touch(offset, accesses));
    String words =
        part.map(MemoryNames::quoted).orElse(byteOf(offset) + "`" + name + "`")
            + " (global, %s)".formatted(bytes(part.map(Part::size).orElse(found.get().size())));
    return variable(words, name, part, List.of());
  }

  Variable heap(Memory.Heap heap, List<Step> accesses, List<Activity> history) {
    String block = "a heap block of " + bytes(heap.size());
    Optional<Part> part = inBlock(heap, touch(heap.offset(), accesses), accesses);
    String words =
        part.map(it -> inWords(it) + " (in " + block + ")")
            .orElse("byte " + heap.offset() + " of " + block);
    return variable(words, null, part, history);
  }

  /** {@code int[3]} would read as a type. */
  private static String inWords(Part part) {
    if (part.selectors().contains(".")) {
      return quoted(part);
    }
    if (part.selectors().equals("[]")) {
      return "an array of `%s`".formatted(part.root());
    }
    return byteOf(part.rest())
        + (part.selectors().isEmpty()
            ? "the `%s`".formatted(part.root())
            : "element %s of an array of `%s`"
                .formatted(part.selectors().replaceFirst("^\\[(\\d+)]$", "$1"), part.root()));
  }

  Variable stack(Memory.Stack stack, List<Step> accesses) {
    String where = "the stack of thread " + stack.owner().number();
    Optional<Part> part = inFrame(stack, touch(stack.offset(), accesses));
    String words =
        part.map(it -> "%s (local to %s, on %s)".formatted(quoted(it), functionOf(stack), where))
            .orElse(where);
    return variable(words, null, part, List.of());
  }

  Variable ended(Memory.EndedFrame ended, List<Step> accesses, List<Activity> history) {
    String frame = "a stack frame of thread " + ended.frame().thread().number();
    Site function = ended.frame().context().site();
    // The site of a compiled function's frame lies just behind its entry hook.
    Site hook = new Site(function.module(), function.offset() - (ended.offset() < 0 ? 0 : 1));
    Optional<Part> part =
        isOwn(hook) ? fields.inFrame(hook, touch(ended.offset(), accesses)) : Optional.empty();
    return variable(part.map(it -> quoted(it) + " in ").orElse("") + frame, null, part, history);
  }

  /** What a pointer points to, such as {@code &pool[1]}; null if there are no words for it. */
  @Nullable String pointerTo(Memory memory) {
    return switch (memory) {
      case Memory.Global(Site site) -> pointerToGlobal(site);
      case Memory.Heap heap -> pointerToBlock(heap);
      case Memory.Stack stack ->
          inFrame(stack, Touch.ofPointer(stack.offset()))
              .map(MemoryNames::addressOf)
              .orElse("a pointer into thread " + stack.owner().number() + "'s stack");
      case Memory.EndedFrame _,
          Memory.Library _,
          Memory.Descriptor _,
          Memory.Shared _,
          Memory.Other _ ->
          null;
    };
  }

  private String pointerToGlobal(Site site) {
    Optional<ElfFile.Symbol> variable = variableAt(site);
    if (variable.isEmpty()) {
      return modules
          .of(site.module())
          .flatMap(file -> file.functionAt(site.offset()))
          .filter(function -> function.address() == site.offset())
          .map(function -> new Frame(symbolizer.demangle(function.name()), null, 0))
          .map(function -> "&" + function.shortName())
          .orElse("&" + addressOf(site));
    }
    String name = symbolizer.demangle(variable.get().name());
    if (name.startsWith(VTABLE)) {
      return "the " + name;
    }
    long offset = site.offset() - variable.get().address();
    return addressOf(
        inGlobal(site, name, Touch.ofPointer(offset)).orElse(new Part(name, "", "", 0, offset)));
  }

  private String pointerToBlock(Memory.Heap heap) {
    Part part =
        inBlock(heap, Touch.ofPointer(heap.offset()), List.of())
            .orElse(new Part("block", "", "", 0, heap.offset()));
    return addressOf(part) + (heap.release() == null ? " (heap)" : " (freed)");
  }

  private static String addressOf(Site site) {
    return LoadedModule.fileName(site.module()) + "+0x" + Long.toHexString(site.offset());
  }

  private static String addressOf(Part part) {
    return "&" + part.path() + (part.rest() == 0 ? "" : "%+d".formatted(part.rest()));
  }

  private Optional<Part> inGlobal(Site site, String name, Touch touch) {
    return isOwn(site) ? fields.inGlobal(site, name, touch) : Optional.empty();
  }

  private Optional<Part> inFrame(Memory.Stack stack, Touch touch) {
    return isOwn(stack.function()) ? fields.inFrame(stack.function(), touch) : Optional.empty();
  }

  private Optional<Part> inBlock(Memory.Heap heap, Touch touch, List<Step> accesses) {
    List<Site> allocation = heap.allocation().context().sites();
    // What a library allocates for itself is not of the type that the library returns.
    boolean isOfProgram = allocation.stream().limit(2).anyMatch(this::isOwn);
    return fields.inBlock(
        heap.size(), touch, isOfProgram ? ownAmong(allocation) : List.of(), sitesOf(accesses));
  }

  /** The bytes that all the accesses touch. A failing access has no size. With none, the whole. */
  private Touch touch(long offset, List<Step> accesses) {
    long size =
        accesses.stream()
            .filter(step -> step.size() > 0)
            .mapToLong(step -> step.kind() == StepKind.FREE ? Long.MAX_VALUE : step.size())
            .min()
            .orElse(accesses.isEmpty() ? Long.MAX_VALUE : 1);
    List<Frame> frames =
        accesses.stream()
            .flatMap(step -> ownAmong(step.context().sites()).stream().limit(1))
            .flatMap(site -> symbolizer.frames(site).stream())
            .toList();
    return new Touch(offset, size, fields.wordsAt(frames));
  }

  private List<Site> sitesOf(List<Step> accesses) {
    return accesses.stream().flatMap(step -> ownAmong(step.context().sites()).stream()).toList();
  }

  private List<Site> ownAmong(List<Site> sites) {
    return sites.stream().filter(this::isOwn).limit(MOST_SITES).toList();
  }

  private boolean isOwn(Site site) {
    return own.contains(site.module());
  }

  private Optional<ElfFile.Symbol> variableAt(Site site) {
    return modules.of(site.module()).flatMap(file -> file.dataAt(site.offset()));
  }

  private String functionOf(Memory.Stack stack) {
    return symbolizer.frames(stack.function()).getLast().shortName();
  }

  private static Variable variable(
      String words, @Nullable String global, Optional<Part> part, List<Activity> history) {
    return new Variable(
        words,
        global,
        part.map(Part::path).orElse(null),
        part.map(Part::type).orElse(null),
        history);
  }

  private static String quoted(Part part) {
    return byteOf(part.rest()) + "`" + part.path() + "`";
  }

  private static String byteOf(long offset) {
    return offset == 0 ? "" : "byte " + offset + " of ";
  }

  static String bytes(long count) {
    return count + (count == 1 ? " byte" : " bytes");
  }
}
