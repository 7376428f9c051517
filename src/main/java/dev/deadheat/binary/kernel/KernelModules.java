package dev.deadheat.binary.kernel;

import dev.deadheat.model.BadInputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the modules of one kernel, and what they need. */
public final class KernelModules {
  private final KernelImage kernel;
  private final ModuleTree tree;

  public KernelModules(KernelImage kernel) {
    this.kernel = kernel;
    tree = new ModuleTree(kernel);
  }

  /**
   * The module of this name, or in this file. Empty if it is built into the kernel.
   *
   * @throws BadInputException if there is none, or if it was built for another kernel
   */
  public Optional<KernelModule> find(String nameOrFile) {
    if (nameOrFile.contains("/") || KernelModule.SUFFIX.matcher(nameOrFile).find()) {
      return Optional.of(open(Path.of(nameOrFile)));
    }
    if (tree.isBuiltIn(nameOrFile)) {
      return Optional.empty();
    }
    return Optional.of(
        open(tree.file(nameOrFile).orElseThrow(() -> new BadInputException(notFound(nameOrFile)))));
  }

  /** Those of these names that are loadable modules. The kernel may have the others built in. */
  public List<KernelModule> findLoadable(List<String> names) {
    return names.stream().flatMap(name -> tree.file(name).stream()).map(this::open).toList();
  }

  /**
   * The modules and all that they need, each once and after what it needs. Of two with one name,
   * the first is taken, also in place of the kernel's own.
   *
   * @throws BadInputException if a module is missing whose symbols are used
   */
  public List<KernelModule> loadOrder(List<KernelModule> wanted) {
    Ordering ordering = new Ordering();
    wanted.forEach(module -> ordering.given.putIfAbsent(module.name(), module));
    wanted.forEach(module -> ordering.add(ordering.given.getOrDefault(module.name(), module)));
    return ordering.result;
  }

  private final class Ordering {
    final Map<String, KernelModule> given = new HashMap<>();
    final Set<String> seen = new HashSet<>();
    final List<KernelModule> result = new ArrayList<>();

    void add(KernelModule module) {
      if (!seen.add(module.name())) {
        return;
      }
      for (String name : module.dependencies()) {
        if (!tree.isBuiltIn(name)) {
          add(
              needed(name, module)
                  .orElseThrow(
                      () ->
                          new BadInputException(
                              module.name() + " needs " + name + ", but " + notFound(name))));
        }
      }
      List<KernelModule> soft =
          module.softDependencies().stream()
              .flatMap(
                  name ->
                      needed(name, module)
                          .or(() -> tree.provider(name).map(KernelModules.this::open))
                          .stream())
              .toList();
      addThoseThatCanLoad(soft);
      result.add(module);
      addThoseThatCanLoad(soft);
    }

    /** A soft dependency may itself need the module that asks for it. */
    private void addThoseThatCanLoad(List<KernelModule> modules) {
      modules.stream()
          .filter(module -> module.dependencies().stream().noneMatch(this::isPending))
          .forEach(this::add);
    }

    private boolean isPending(String dependency) {
      String name = KernelModule.normalized(dependency);
      return seen.contains(name) && result.stream().noneMatch(done -> done.name().equals(name));
    }

    private Optional<KernelModule> needed(String spelled, KernelModule user) {
      String name = KernelModule.normalized(spelled);
      Path beside = user.path().resolveSibling(spelled + ".ko");
      return Optional.ofNullable(given.get(name))
          .or(
              () ->
                  (Files.isRegularFile(beside) ? Optional.of(beside) : tree.file(name))
                      .map(KernelModules.this::open));
    }
  }

  private KernelModule open(Path file) {
    KernelModule module = KernelModule.open(file);
    if (!module.release().equals(kernel.release())) {
      throw new BadInputException(
          "%s was built for %s, but %s is %s. Build the module against that kernel's headers, or name its own kernel."
              .formatted(file, module.release(), kernel.path(), kernel.release()));
    }
    return module;
  }

  private String notFound(String name) {
    return tree.root()
        .map(
            root ->
                "there is no module %s in %s. Check the name, or give --module its file. Built-in code is picked with --trace."
                    .formatted(name, root))
        .orElseGet(
            () ->
                "the modules of %s are neither in /lib/modules nor in lib/modules beside its folder. Unpack them there, or give --module the file of %s."
                    .formatted(kernel.release(), name));
  }
}
