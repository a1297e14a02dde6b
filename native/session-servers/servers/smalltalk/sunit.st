TestCase extend [
    assert: actual equals: expected [
        "Later versions of SUnit have this. The tag gives both values to whoever runs the test."
        <category: 'Accessing'>
        actual = expected ifTrue: [^self logSuccess].
        TestFailure new
            tag: {expected printString. actual printString};
            signal: 'Expected %1 but got %2' % {expected printString. actual printString}
    ]
]

Tools subclass: Testing [
    | passed skipped failures |

    listTestClasses [
        <tool: 'list_test_classes' needs: #() does: 'List the subclasses of TestCase.'>
        ^self listClasses: self testClasses
    ]

    runTests [
        <tool: 'run_tests'
            needs: #()
            does: 'Run SUnit tests: all, or a target such as Class or Class>>selector.'>
        | target |
        target := (self optional: 'target') ifNil: [^self run: [self casesOfAll: self testClasses]].
        target := (target copyReplaceAll: '>>' with: '.') reject: [:each | each == $# or: [each isSeparator]].
        (target ~ '\.[a-z][^.]*$') ifTrue: [
            ^self run: [self
                case: (target copyAfterLast: $.)
                of: (Image classNamed: (target copyUpToLast: $.) in: nil)]].
        ^self run: [self casesUnder: (Image classNamed: target in: nil)]
    ]

    runTestClass [
        <tool: 'run_test_class' needs: #('className') does: 'Run the tests of a class.'>
        ^self run: [self casesUnder: self targetClass]
    ]

    runTestMethod [
        <tool: 'run_test_method' needs: #('className' 'selector') does: 'Run one test.'>
        ^self run: [self case: self selectorArgument of: self targetClass]
    ]

    describeTestFailure [
        <tool: 'describe_test_failure'
            needs: #('className' 'selector')
            does: 'Run one test, and show its backtrace.'>
        ^self run: [self case: self selectorArgument of: self targetClass] showingTraces: true
    ]

    listFailingTests [
        <tool: 'list_failing_tests' needs: #() does: 'Run tests, and list those that fail.'>
        | classes |
        classes := (self optional: 'classNames')
            ifNil: [self testClasses]
            ifNotNil: [:names | names collect: [:each | self checked: (Image classNamed: each in: nil)]].
        (self optional: 'classNamePattern') ifNotNil: [:glob |
            classes := classes select: [:each |
                (glob copyReplacing: $? withObject: $#) match: each name asString]].
        ^self run: [self casesOfAll: classes]
    ]

    testClasses [ ^Image sorted: (Image classes select: [:each | each inheritsFrom: TestCase]) ]

    checked: class [
        (class includesBehavior: TestCase) ifTrue: [^class].
        Failure
            invalid: '%1 is not a subclass of TestCase.' % {Image pathOf: class}
            fix: 'See list_test_classes.'
    ]

    casesOfAll: classes [
        ^(classes reject: [:each | each isAbstract])
            inject: #()
            into: [:all :each | all, each buildSuiteFromSelectors tests asArray]
    ]

    casesUnder: class [
        (self checked: class) isAbstract ifFalse: [^self casesOfAll: {class}].
        ^self casesOfAll: (self testClasses select: [:each | each inheritsFrom: class])
    ]

    case: selector of: class [
        ((self checked: class) canUnderstand: selector asSymbol)
            ifFalse: [Failure missing: selector kind: 'test of ', class name among: class allTestSelectors].
        ^{class selector: selector asSymbol}
    ]

    run: casesBlock [ ^self run: casesBlock showingTraces: false ]

    run: casesBlock showingTraces: showTraces [
        | cases resources duration |
        self startClock: 600000.
        passed := skipped := 0.
        failures := OrderedCollection new.
        resources := Set new.
        (job run: [cases := casesBlock value]) ifNotNil: [:failure | failure copy signal].
        duration := Time millisecondsToRun: [
            [cases do: [:each | self runCase: each noting: resources]] ensure: [
                job timeout: 10000; run: [resources do: [:each | each reset]].
                job output take]].
        ^self
            answer: {
                'passed' -> passed.
                'failed' -> failures size.
                'skipped' -> skipped.
                'durationMs' -> duration.
                'failures' -> failures}
            lines: (self reportShowingTraces: showTraces)
    ]

    runCase: case noting: resources [
        | name shouldPass failure |
        name := (Image pathOf: case class), '>>', case selector.
        failure := job run: [
            shouldPass := case shouldPass.
            (resources addAll: case resources) do: [:each |
                each isAvailable ifFalse: [each signalInitializationError]].
            case logPolicy: TestLogPolicy null.
            [case runCase] on: TestFailure do: [:assertion | (Failure from: assertion) signal]].
        (failure notNil and: [failure code = 'TIMEOUT']) ifTrue: [
            (Failure
                code: 'TIMEOUT'
                message: name, ' was running. ', failure messageText
                fixes: failure fixes) signal].
        shouldPass == false ifTrue: [
            failure ifNotNil: [^skipped := skipped + 1].
            ^failures add: (Json object: {
                'name' -> name. 'message' -> 'It passed, but is among expectedFailures.'})].
        failure ifNil: [^passed := passed + 1].
        failures add: (self describe: failure named: name)
    ]

    describe: failure named: name [
        | isAssertion compared |
        isAssertion := failure cause isKindOf: TestFailure.
        compared := (isAssertion and: [failure cause tag isArray])
            ifTrue: [failure cause tag]
            ifFalse: [#(nil nil)].
        ^Json object: {
            'name' -> name.
            'message' -> (isAssertion ifTrue: [failure cause messageText displayString] ifFalse: [
                failure messageText]).
            'expected' -> compared first.
            'actual' -> compared last.
            'trace' -> failure trace}
    ]

    reportShowingTraces: showTraces [
        | lines |
        lines := OrderedCollection with: '%1 passed, %2 failed' % {passed. failures size},
            (skipped = 0 ifTrue: [''] ifFalse: [', %1 failed as expected' % {skipped}]).
        failures do: [:each |
            lines add: (each at: 'name'), ': ', (each at: 'message').
            showTraces ifTrue: [each at: 'trace' ifPresent: [:trace | lines add: trace]]].
        ^lines
    ]
]
