Object subclass: Store [
    | file base stored problem |
    <comment: 'The committed state on disk: how the image differs from a fresh one, as JSON.'>

    Store class >> in: folder [ ^self new setFile: folder / 'committed.json' ]

    Store class >> format [ ^1 ]

    setFile: aFile [
        file := aFile.
        base := Snapshot take
    ]

    contents [ ^file exists ifTrue: [file contents] ]

    problem [
        ^problem ifNotNil: [:text |
            'What was committed to %1 could not be loaded in full: %2' % {file name. text}]
    ]

    check [
        "A file that this session has not taken in is never overwritten."
        file exists ifFalse: [^self].
        problem ifNotNil: [
            Failure
                conflict: self problem
                fix: 'Repair that file and start a new session, or move it away and commit.'].
        self contents = stored ifFalse: [
            Failure
                conflict: 'Another session has committed since this one started.'
                fix: 'Export what you changed with export_class_source, and start a new session.']
    ]

    save [
        "Answers the names of the variables whose values cannot be stored."
        | values text |
        self check.
        values := StoredValues since: base.
        text := Json print: (Json object: {
            'format' -> Store format.
            'dictionaries' -> (Image dictionaries collect: [:each | self describeDictionary: each]).
            'classes' -> ((Snapshot superclassesFirst: base changedClasses) collect: [:each |
                self describeClass: each]).
            'values' -> values encoded}).
        self write: text.
        stored := text.
        problem := nil.
        ^values skipped
    ]

    write: text [
        | draft stream |
        draft := file parent / ('committed-%1.tmp' % {Libc processId}).
        [stream := draft writeStream.
         [stream nextPutAll: text; flush.
          ((Libc fsync: stream fd) = 0 and: [draft contents = text]) ifFalse: [
              self error: 'the write was cut short']]
            ensure: [stream close].
         draft renameTo: file name]
            on: Error
            do: [:error |
                draft exists ifTrue: [draft remove].
                Failure
                    conflict: 'Cannot write %1: %2' % {file name. error messageText}
                    fix: 'Make room or correct the permissions, and commit again.']
    ]

    describeDictionary: dictionary [
        ^Json object: {
            'name' -> (Image nameOf: dictionary).
            'imports' -> (Image poolNamesOf: dictionary).
            'removed' -> (base keysGoneFrom: dictionary)}
    ]

    describeClass: class [
        (class superclass isNil or: [Image classes identityIncludes: class superclass]) ifFalse: [
            Failure
                conflict: 'The superclass of %1 is in no dictionary.' % {Image pathOf: class}
                fix: 'Give the class another superclass, or delete it.'].
        ^Json object: {
            'name' -> class name.
            'dictionary' -> (Image nameOf: class environment).
            'superclass' -> (class superclass ifNotNil: [:it | (Image nameOf: it environment), '.', it name]).
            'shape' -> class shape.
            'classVariables' -> class classVarNames.
            'pools' -> (Image poolNamesOf: class).
            'category' -> class category.
            'comment' -> class comment.
            'instanceSide' -> (self describeSide: class).
            'classSide' -> (self describeSide: class class)}
    ]

    describeSide: side [
        | before methods |
        before := base stateOf: side asClass.
        methods := (Image methodsOf: side) reject: [:each | before notNil and: [before has: each]].
        ^Json object: {
            'fields' -> side instVarNames.
            'removed' -> (before ifNil: [#()] ifNotNil: [:it | it selectorsGoneFrom: side]).
            'methods' -> (methods collect: [:each |
                Json object: {'source' -> (MethodSource of: each) text. 'category' -> each methodCategory}])}
    ]

    load [
        self attempt: [
            | state classes values |
            stored := self contents ifNil: [^self].
            state := Json parse: stored.
            (state at: 'format') = Store format
                ifFalse: [self error: 'its format is %1, and this version reads %2' % {
                    state at: 'format'. Store format}].
            self loadDictionaries: (state at: 'dictionaries').
            classes := (state at: 'classes') collect: [:each | self loadClass: each].
            "Values need their classes. Pools may be values, and methods need their pools."
            self attempt: [values := StoredValues load: (state at: 'values')].
            (state at: 'dictionaries') do: [:each |
                self import: (each at: 'imports') into: (Image dictionaryNamed: (each at: 'name'))].
            classes with: (state at: 'classes') do: [:class :each |
                self import: (each at: 'pools') into: class.
                self loadSide: class from: (each at: 'instanceSide').
                self loadSide: class class from: (each at: 'classSide')].
            "Sets were filled before the #hash methods of their elements were there."
            StoredValues rehash: values]
    ]

    import: names into: owner [
        names do: [:each | self attempt: [owner import: (Image poolNamed: each from: Smalltalk)]]
    ]

    attempt: aBlock [ aBlock on: Error do: [:error | problem ifNil: [problem := error messageText]] ]

    loadDictionaries: descriptions [
        descriptions do: [:each |
            | dictionary |
            dictionary := (each at: 'name') = 'Smalltalk' ifTrue: [Smalltalk] ifFalse: [
                ((each at: 'name') subStrings: $.)
                    inject: Smalltalk
                    into: [:outer :name | Classes dictionary: name in: outer]].
            (each at: 'removed') do: [:key | Classes unbind: key asSymbol in: dictionary]]
    ]

    loadClass: description [
        | symbols |
        symbols := [:names | names collect: [:each | each asSymbol]].
        ^(Definition
            named: (description at: 'name')
            in: (Image dictionaryNamed: (description at: 'dictionary'))
            under: (description at: 'superclass' ifPresent: [:path | Image classNamed: path in: nil]))
            at: #fields put: (symbols value: ((description at: 'instanceSide') at: 'fields'));
            at: #classFields put: (symbols value: ((description at: 'classSide') at: 'fields'));
            at: #classVariables put: (symbols value: (description at: 'classVariables'));
            at: #shape put: (description at: 'shape' ifPresent: [:shape | shape asSymbol]);
            at: #category put: (description at: 'category' ifAbsent: [nil]);
            at: #comment put: (description at: 'comment' ifAbsent: [nil]);
            applyReplacing: [:method | true]
    ]

    loadSide: side from: description [
        (description at: 'removed') do: [:each | side removeSelector: each asSymbol ifAbsent: []].
        (description at: 'methods') do: [:each |
            self attempt: [
                (MethodSource parse: (each at: 'source')) compileIn: side category: (each at: 'category')]]
    ]
]
