package dev.deadheat.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MirrorsTest {
  @Test
  void aMirrorHasTheTypesOfItsModel() {
    assertThat(Mirrors.ALL)
        .isNotEmpty()
        .allSatisfy((model, file) -> assertThat(types(file)).isEqualTo(types(model)));
  }

  /** Two components of one type could otherwise change places unnoticed. */
  @Test
  void aNameThatBothHaveIsInTheSamePlace() {
    Mirrors.ALL.forEach(
        (model, file) ->
            assertThat(names(file))
                .allSatisfy(
                    name ->
                        assertThat(names(model).indexOf(name))
                            .as(name)
                            .isIn(-1, names(file).indexOf(name))));
  }

  /** Jackson would write any other by the model's own names. */
  @Test
  void eachTypeOfTheModelInAFileRecordHasAConversion() {
    assertThat(
            new ClassFileImporter()
                .importPackages("dev.deadheat.store").stream()
                    .filter(type -> type.isRecord() && type.getName().endsWith("Json"))
                    .flatMap(type -> type.getFields().stream())
                    .flatMap(field -> field.getAllInvolvedRawTypes().stream())
                    .filter(type -> type.getPackageName().startsWith("dev.deadheat.model"))
                    .<Class<?>>map(JavaClass::reflect))
        .isNotEmpty()
        .allMatch(type -> Conversion.of(type) != null);
  }

  private static List<Type> types(Class<?> type) {
    return Stream.of(type.getRecordComponents()).map(RecordComponent::getGenericType).toList();
  }

  private static List<String> names(Class<?> type) {
    return Stream.of(type.getRecordComponents()).map(RecordComponent::getName).toList();
  }
}
