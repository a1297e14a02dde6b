Object subclass: Reader [
    | cursor dictionary value defined |
    <comment: 'Carries out a text of statements and definitions. The file-in of gst would hide their errors
and values, and go on after a failure.'>

    Reader class >> on: tokens in: dictionary [
        ^self new setCursor: (Cursor on: tokens) dictionary: dictionary
    ]

    setCursor: aCursor dictionary: aNamespace [
        cursor := aCursor.
        dictionary := aNamespace.
        defined := OrderedCollection new
    ]

    defined [ ^defined ]

    evaluate [
        | statements |
        statements := OrderedCollection new.
        [cursor atEnd] whileFalse: [
            (self takeDeclaration ifNil: [self takeDefinitionRunning: #evaluate])
                ifNil: [self takeStatementInto: statements]
                ifNotNil: [:action |
                    Workspace run: statements in: dictionary.
                    statements := OrderedCollection new.
                    value := action value.
                    cursor take: #('.')]].
        ^statements isEmpty ifTrue: [value] ifFalse: [Workspace run: statements in: dictionary]
    ]

    define [
        "Takes definitions only."
        [cursor atEnd] whileFalse: [
            ((self takeDefinitionRunning: #define) ifNil: [self takeClassMessage]) value.
            cursor take: #('.')]
    ]

    takeStatementInto: statements [
        statements addAll: (cursor takeThrough: '.').
        cursor atEnd ifFalse: [statements add: cursor previous]
    ]

    takeDeclaration [
        cursor takeVariables ifNotNil: [:names | ^[Workspace declare: names. nil]].
        (cursor take: #('Eval' #block)) ifNotNil: [:taken |
            ^[(Reader on: taken last children in: dictionary) evaluate]].
        ^nil
    ]

    takeDefinitionRunning: selector [
        "Answers a block that makes the definition, or nil if none is next."
        | first |
        first := cursor peek.
        (cursor take: #('Namespace' 'current:' #name #block))
            ifNotNil: [:taken | ^[self enter: (taken at: 3) text run: selector on: taken last]].
        (cursor take: #(#name 'subclass:' #name #block)) ifNotNil: [:taken |
            ^[self
                fill: (ClassBody on: (self definitionOf: (taken at: 3) text under: first))
                from: taken last
                meta: false]].
        #(#(#name 'extend' #block) #(#name 'class' 'extend' #block) #(#name 'class' #block)) do: [:patterns |
            (cursor take: patterns) ifNotNil: [:taken |
                ^[self
                    fill: (ClassBody extending: (self resolve: first))
                    from: taken last
                    meta: (patterns includes: 'class')]]].
        (cursor takeMethodAfter: #(#name '>' '>'))
            ifNotNil: [:method | ^[self add: method to: (self resolve: first)]].
        (cursor takeMethodAfter: #(#name 'class' '>' '>'))
            ifNotNil: [:method | ^[self add: method to: (self resolve: first) class]].
        ^cursor seesClassMessage ifTrue: [self takeClassMessage]
    ]

    enter: path run: selector on: block [
        | inner reader |
        inner := (path subStrings: $.) inject: dictionary into: [:outer :name |
            (outer at: name asSymbol ifAbsent: [nil]) isNamespace
                ifTrue: [outer at: name asSymbol]
                ifFalse: [Classes dictionary: name in: outer]].
        reader := Reader on: block children in: inner.
        ^[inner whileCurrentDo: [reader perform: selector]] ensure: [defined addAll: reader defined]
    ]

    resolve: token [
        | found |
        found := (token text subStrings: $.) inject: dictionary into: [:outer :name |
            outer isNamespace ifTrue: [outer at: name asSymbol ifAbsent: [nil]]].
        ^found isClass ifTrue: [found] ifFalse: [Image classNamed: token text in: nil]
    ]

    definitionOf: name under: token [
        ^Definition named: name in: dictionary under: ((token is: 'nil') ifFalse: [self resolve: token])
    ]

    add: method to: behavior [
        defined add: behavior asClass.
        ^method compileIn: behavior category: nil
    ]

    fill: body from: block meta: isMeta [
        body read: block meta: isMeta in: dictionary.
        ^defined add: (Snapshot restoringOnFailure: [body apply])
    ]

    takeClassMessage [
        "Reads `Object subclass: #Name instanceVariableNames: ...`, whose arguments are literals."
        | head shape definition |
        head := (cursor take: #(#name #keyword #symbol)) ifNil: [self expectDefinition].
        shape := self shapeFor: (head at: 2) text.
        definition := self definitionOf: head last literal under: head first.
        shape ifNotNil: [definition at: #shape put: shape].
        [cursor atEnd or: [cursor sees: #('.')]] whileFalse: [
            | pair |
            pair := (cursor take: #(#keyword #string)) ifNil: [
                cursor fail: 'expected a keyword and a string'].
            self set: pair first to: pair last literal in: definition].
        ^[defined add: (definition applyReplacing: [:method | false])]
    ]

    expectDefinition [
        cursor fail: 'expected `Object subclass: Name [ ... ]` ',
            'or `Object subclass: #Name instanceVariableNames: ...`'
    ]

    shapeFor: keyword [
        | keywords |
        keywords := #('subclass:' 'variableSubclass:' 'variableByteSubclass:' 'variableWordSubclass:').
        ^#(nil #pointer #byte #word) at: (keywords indexOf: keyword ifAbsent: [self expectDefinition])
    ]

    set: keyword to: text in: definition [
        (keyword is: 'category:') | (keyword is: 'package:') ifTrue: [^definition at: #category put: text].
        (keyword is: 'poolDictionaries:') ifTrue: [
            ^definition
                at: #pools
                put: (text subStrings asArray collect: [:each | Image poolNamed: each from: dictionary])].
        #('instanceVariableNames:' 'classInstanceVariableNames:' 'classVariableNames:')
            with: #(#fields #classFields #classVariables)
            do: [:name :part |
                (keyword is: name) ifTrue: [^definition at: part add: (self namesIn: text at: keyword)]].
        Failure syntax: 'a class definition has no part ', keyword text line: keyword line
    ]

    namesIn: text at: keyword [
        ^text subStrings asArray collect: [:each |
            (each matchRegex: '[A-Za-z_][A-Za-z0-9_]*')
                ifFalse: [Failure syntax: each printString, ' cannot name a variable' line: keyword line].
            each asSymbol]
    ]
]

Object subclass: ClassBody [
    | definition dictionary methods initializers |
    <comment: 'What is between the brackets of a class definition or extension.'>

    ClassBody class >> on: definition [ ^self new setDefinition: definition ]

    ClassBody class >> extending: class [
        ^self on: ((Definition named: class name asString in: class environment under: class superclass)
            at: #fields add: class instVarNames;
            at: #classFields add: class class instVarNames;
            yourself)
    ]

    setDefinition: aDefinition [
        definition := aDefinition.
        methods := OrderedCollection new.
        initializers := OrderedCollection new.
        definition existing ifNotNil: [:class |
            definition
                at: #classVariables add: class classVarNames asArray;
                at: #pools add: class sharedPoolDictionaries]
    ]

    read: block meta: isMeta in: aNamespace [
        | cursor |
        dictionary := aNamespace.
        cursor := Cursor on: block children.
        [cursor atEnd] whileFalse: [self readItem: cursor meta: isMeta]
    ]

    readItem: cursor meta: isMeta [
        (cursor take: #(#name 'class' #block)) ifNotNil: [:taken |
            ^self read: taken last meta: true in: dictionary].
        (cursor takeMethodAfter: #(#name 'class' '>' '>')) ifNotNil: [:method | ^methods add: method -> true].
        ((cursor takeMethodAfter: #()) ifNil: [cursor takeMethodAfter: #(#name '>' '>')])
            ifNotNil: [:method | ^methods add: method -> isMeta].
        cursor takeVariables
            ifNotNil: [:names |
                ^definition at: (isMeta ifTrue: [#classFields] ifFalse: [#fields]) add: names].
        (cursor take: #('<' #keyword)) ifNotNil: [:taken |
            ^self pragma: taken last is: (cursor takeThrough: '>')].
        (cursor take: #(#name #assignment)) ifNotNil: [:taken |
            definition at: #classVariables add: {taken first text asSymbol}.
            ^initializers add: taken, (cursor takeThrough: '.')].
        cursor fail: 'expected a method, variables or a pragma'
    ]

    pragma: keyword is: tokens [
        | value |
        value := Workspace run: tokens in: dictionary.
        ((keyword is: 'import:') and: [value isKindOf: Dictionary]) ifTrue: [
            ^definition at: #pools add: {value}].
        ((#('comment:' 'category:' 'shape:') includes: keyword text) and: [
            value isNil or: [value isString | value isSymbol]])
            ifFalse: [Failure syntax: 'a class cannot take this ', keyword text line: keyword line].
        definition at: keyword text allButLast asSymbol put: value
    ]

    apply [
        | class |
        class := definition applyReplacing: [:old |
            old methodClass asClass == definition existing and: [
                methods anySatisfy: [:each |
                    each key selector == old selector and: [each value = old methodClass isMetaclass]]]].
        methods do: [:each |
            each key compileIn: (each value ifTrue: [class class] ifFalse: [class]) category: nil].
        initializers do: [:tokens | self initialize: class with: tokens].
        ^class
    ]

    initialize: class with: tokens [
        | source method |
        "`Name := nil` only declares, so that reading a definition back keeps the variable's value."
        (tokens size = 3 and: [tokens last is: 'nil']) ifTrue: [^self].
        source := MethodSource new
            selector: #initializeClassVariable_
            text: 'initializeClassVariable_ [ ', (tokens first textThrough: tokens last), ' ]'
            line: tokens first line.
        method := source compileIn: class class category: nil.
        class class removeSelector: source selector.
        class perform: method
    ]
]
