Object subclass: MethodSource [
    | selector text line |
    <comment: 'The text of one method, as `selector [ body ]`.'>

    MethodSource class >> parse: source [
        "Takes that form, and the classic one without brackets."
        | tokens cursor selector end |
        tokens := Scanner scan: source.
        cursor := Cursor on: tokens.
        (cursor takeMethodAfter: #()) ifNotNil: [:method | cursor atEnd ifTrue: [^method]].
        cursor := Cursor on: tokens.
        selector := cursor takeSelector ifNil: [
            cursor fail: 'a method starts with its selector and arguments'].
        end := cursor previous stop.
        ^self new
            selector: selector
            text: (source first: end), ' [', ((source allButFirst: end) replacingRegex: '\s+\z' with: ''),
                Character nl asString, ']'
            line: 1
    ]

    MethodSource class >> of: method [
        | source |
        source := method methodSourceString ifNil: [
            Failure
                conflict: '%1 has no source.' % {Image labelOfMethod: method}
                fix: 'Compile it from source, or delete it.'].
        ^method isOldSyntax
            ifTrue: [self parse: source]
            ifFalse: [self new selector: method selector text: source trimSeparators line: 1]
    ]

    selector: aSymbol text: aString line: number [
        selector := aSymbol.
        text := aString.
        line := number
    ]

    selector [ ^selector ]
    text [ ^text ]

    compileIn: behavior category: category [
        | previous problem method |
        previous := behavior compiledMethodAt: selector ifAbsent: [nil].
        method := behavior
            compile: text
            ifError: [:file :number :message | problem ifNil: [problem := number -> message]].
        (problem notNil or: [method isNil]) ifTrue: [
            problem ifNil: [problem := 1 -> 'the method does not compile'].
            Failure syntax: problem value line: (line + (problem key max: 1) - 1 min: self lastLine)].
        (category isNil and: [previous notNil and: [method methodCategory = 'still unclassified']])
            ifTrue: [method methodCategory: previous methodCategory].
        category ifNotNil: [method methodCategory: category].
        ^method
    ]

    lastLine [
        "A closing bracket on a line of its own may be one that the user did not write."
        ^line + (text allButLast trimSeparators occurrencesOf: Character nl)
    ]

    uses: variable [ ^self isVariable: variable among: (Scanner scan: text) last children ]

    isVariable: name among: tokens [
        "A name that follows an operand is a selector."
        | afterOperand |
        afterOperand := false.
        tokens do: [:each |
            ((each is: name) and: [afterOperand not]) ifTrue: [^true].
            (each children notNil and: [self isVariable: name among: each children]) ifTrue: [^true].
            afterOperand := (#(#name #string #symbol #block #group) includes: each kind) or: [each is: ';']].
        ^false
    ]

    textWithCategory: category [
        | body |
        body := (Scanner scan: text) last.
        (category = 'still unclassified' or: [body children anySatisfy: [:each | each is: 'category:']])
            ifTrue: [^text].
        ^(text first: body start), ' <category: ', category printString, '>', (text allButFirst: body start)
    ]
]

Object subclass: ClassSource [
    | class stream |
    <comment: 'Writes a class in the bracket syntax, which gst and compile_class_definition read back.'>

    ClassSource class >> definitionOf: class [ ^(self new begin: class) end ]

    ClassSource class >> exportOf: class [ ^(self new begin: class) writeMethods end ]

    begin: aClass [
        class := aClass.
        stream := WriteStream on: String new.
        stream
            << (class superclass ifNil: ['nil'] ifNotNil: [:it | Image pathOf: it]);
            << ' subclass: '; << class name asString; << ' ['; nl.
        class instVarNames isEmpty ifFalse: [self line: (self declare: class instVarNames)].
        class shape ifNotNil: [:shape | self line: '<shape: %1>' % {shape printString}].
        (Image poolNamesOf: class) do: [:each | self line: '<import: %1>' % {each}].
        class category ifNotNil: [:text | self line: '<category: %1>' % {text printString}].
        class comment ifNotNil: [:text | self line: '<comment: %1>' % {text printString}].
        class classVarNames asSortedCollection do: [:each | self line: (self declareShared: each)].
        class class instVarNames isEmpty
            ifFalse: [
                self line: '%1 class [ %2 ]' % {class name asString. self declare: class class instVarNames}]
    ]

    line: text [ stream space: 4; nextPutAll: text; nl ]

    declare: names [ ^(names inject: '|' into: [:text :each | text, ' ', each]), ' |' ]

    declareShared: name [
        | value |
        value := class classPool at: name.
        ^'%1 := %2.' % {name asString. ({SmallInteger. String. Symbol. True. False} includes: value class)
            ifTrue: [value printString]
            ifFalse: ['nil']}
    ]

    writeMethods [
        (Image methodsOnBothSidesOf: class) do: [:method |
            stream nl.
            self line: (method methodClass isMetaclass
                ifTrue: [class name asString, ' class >> ']
                ifFalse: ['']),
                ((MethodSource of: method) textWithCategory: method methodCategory)]
    ]

    end [ ^stream nextPut: $]; contents ]
]
