package dev.deadheat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import dev.deadheat.os.Kill;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps the arrows of docs/architecture.md. */
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.deadheat");

  /** A name that ends in two dots includes its sub-packages. */
  @ParameterizedTest
  @CsvSource({
    "model..,",
    "os..,",
    "binary.., os",
    "binary.elf,",
    "patch.., binary..",
    "runner.., os binary.. patch..",
    "runner.protocol,",
    "analysis.., binary..",
    "search.., analysis..",
    "diagnosis, analysis.. binary.. runner",
    "diagnosis.minimize, diagnosis analysis.. binary.. runner",
    "diagnosis.orders, diagnosis analysis..",
    "diagnosis.describe, diagnosis diagnosis.minimize diagnosis.orders analysis.. binary..",
    "diagnosis.triage, diagnosis.. analysis.. binary.. runner",
    "replay.., diagnosis.. analysis.. binary.. runner",
    "sanitizer.., replay diagnosis.. analysis.. binary.. runner",
    "campaign.., search.. analysis.. diagnosis.. sanitizer store.. binary.. runner",
    "suite.., campaign.. store.. binary.. os runner..",
    "store..,",
    "report..,",
  })
  void aPackageUsesOnlyTheModelAndThese(String user, String used) {
    String[] allowed =
        Stream.of((user + " model.. " + Objects.toString(used, "")).strip().split(" ", -1))
            .map(name -> "dev.deadheat." + name)
            .toArray(String[]::new);
    ArchRuleDefinition.classes()
        .that()
        .resideInAPackage("dev.deadheat." + user)
        .should()
        .onlyDependOnClassesThat(
            JavaClass.Predicates.resideInAnyPackage(allowed)
                .or(JavaClass.Predicates.resideOutsideOfPackage("dev.deadheat..")))
        .check(CLASSES);
  }

  /** A {@link Process} is a child that has not been reaped, so it needs no guard. */
  @Test
  void aProcessIsKilledByItsIdOnlyBehindTheGuard() {
    ArchRuleDefinition.noClasses()
        .that()
        .doNotBelongToAnyOf(Kill.class)
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "kills a ProcessHandle",
                access ->
                    access.getTargetOwner().isEquivalentTo(ProcessHandle.class)
                        && access.getName().startsWith("destroy")))
        .check(CLASSES);
  }

  @Test
  void analysisAndSearchStartNoProcess() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideInAnyPackage("dev.deadheat.analysis..", "dev.deadheat.search..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(ProcessBuilder.class)
        .check(CLASSES);
  }
}
