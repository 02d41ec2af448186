//! One class diagram in each format.

use statecov_diagrams::classes::read;
use statecov_model::data::objects::End;

/// Each class and association in one line.
fn parts(path: &str, text: &str) -> Vec<String> {
    let diagram = read(path, &|_| Ok(text.into())).unwrap_or_else(|error| panic!("{error}"));
    let mut lines = Vec::new();
    for class in &diagram.classes {
        let attributes = Vec::from_iter(class.attributes.iter().map(|it| &it.name));
        let kind = [
            ("abstract ", class.is_abstract),
            ("enum ", class.is_enumeration),
        ];
        let kind = String::from_iter(kind.iter().filter(|it| it.1).map(|it| it.0));
        lines.push(
            format!("{kind}{} {:?} {attributes:?}", class.name, class.parents).replace('"', ""),
        );
    }
    let end = |it: &End| {
        format!(
            "{} {} {}",
            it.class,
            it.multiplicity.unwrap(),
            it.role.as_deref().unwrap()
        )
    };
    lines.extend(
        diagram
            .associations
            .iter()
            .map(|it| it.ends.each_ref().map(end).join(" -- ")),
    );
    lines.sort();
    lines
}

const EXPECTED: [&str; 5] = [
    "Job 0..1 boss -- Job 0..* workers",
    "Job 1 job -- Post 1..* posts",
    "Job [Post] [salary, grade]",
    "abstract Post [] []",
    "enum Grade [] [Low, High]",
];

#[test]
fn mermaid() {
    let text = "\u{feff}# Staff\r\n\r\n```mermaid\r\n---\r\ntitle: Staff\r\n---\r\nclassDiagram\r\n  direction LR\r\n  %% a remark\r\n\
        class Job { +int salary }\r\n  Job : Option~Grade~ grade\r\n  Job : +hire(Person p) bool\r\n  <<abstract>> Post\r\n\
        class Grade {\r\n <<enumeration>>\r\n Low\r\n High\r\n }\r\n  Post <|-- Job\r\n  Job ..> Grade\r\n\
        note for Job \"a: b\"\r\n  Job \"0..1 boss\" -- \"* workers\" Job : manages\r\n  Job \"1 job\" *-- \"1..*\" Post : posts\r\n```\r\nThe end.\r\n";
    assert_eq!(parts("staff.md", text), EXPECTED);
}

#[test]
fn plantuml() {
    let text = "@startuml\nskinparam class {\n BackgroundColor White\n}\n' a remark\npackage staff {\nabstract class Post\n\
        class Job extends Post {\n  - salary : Integer = 0\n  --\n  {field} grade: Grade [0..1]\n  hire(p: Person)\n}\n}\n\
        enum Grade {\n Low, High\n}\nnote left of Job\n  anything -- here\nend note\n\
        Job \"+boss\\n0..1\" -up- \"workers [*]\" Job\nJob \"job 1\" --> \"1 .. *\" Post : posts >\n@enduml\n";
    assert_eq!(parts("staff.puml", text), EXPECTED);
}

#[test]
fn xmi() {
    let text = r#"<uml:Model xmlns:xmi="x" xmlns:uml="u" xmi:id="m">
        <packagedElement xmi:type="uml:Class" xmi:id="post" name="Post" isAbstract="true"/>
        <packagedElement xmi:type="uml:Class" xmi:id="job" name="Job">
          <generalization xmi:id="g" general="post"/>
          <ownedAttribute xmi:id="s" name="salary"><type href="pathmap://UML_LIBRARIES/UMLPrimitiveTypes.library.uml#Integer"/></ownedAttribute>
          <ownedAttribute xmi:id="r" name="grade" type="grade"/>
          <ownedAttribute xmi:id="b" name="boss" type="job" association="a"><lowerValue xmi:id="l"/></ownedAttribute>
        </packagedElement>
        <packagedElement xmi:type="uml:Enumeration" xmi:id="grade" name="Grade"><ownedLiteral name="Low"/><ownedLiteral name="High"/></packagedElement>
        <packagedElement xmi:type="uml:Association" xmi:id="a" memberEnd="b w">
          <ownedEnd xmi:id="w" name="workers" type="job"><lowerValue value="0"/><upperValue value="*"/></ownedEnd>
        </packagedElement>
        <packagedElement xmi:type="uml:Association" xmi:id="c">
          <memberEnd xmi:idref="j"/><memberEnd xmi:idref="p"/>
          <ownedEnd xmi:id="j" name="job"><type xmi:idref="job"/></ownedEnd>
          <ownedEnd xmi:id="p" name="posts" type="post"><upperValue value="-1"/></ownedEnd>
        </packagedElement>
      </uml:Model>"#;
    assert_eq!(parts("staff.uml", text), EXPECTED);
}

#[test]
fn what_cannot_be_read_names_its_line() {
    for wrong in ["Job \"3..1\" -- Job", "Job => Job", "class Job {"] {
        let error = read("staff.mmd", &|_| {
            Ok(format!("classDiagram\nclass Post\n{wrong}\n").into())
        })
        .unwrap_err();
        assert_eq!(error.place.line, 3, "{error}");
    }
}
