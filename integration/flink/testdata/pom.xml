<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>braid</groupId>
  <artifactId>flink-comparison</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>Names the jars that Programs.java needs.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>2.2.1</version>
    </dependency>
  </dependencies>
</project>
