Tools subclass: Editing [
    compileMethod [
        <tool: 'compile_method' needs: #('className' 'source') does: 'Add or replace a method.'>
        | side method |
        side := self targetSide.
        method := (MethodSource parse: (self string: 'source'))
            compileIn: side
            category: (self optional: 'category').
        ^self summary: 'Compiled %1.' % {Image labelOfMethod: method}
    ]

    compileClassDefinition [
        <tool: 'compile_class_definition'
            needs: #('source')
            does: 'Define a class, or redefine it and keep its methods.'>
        | tokens reader before |
        tokens := Scanner scan: (self string: 'source').
        reader := Reader on: tokens in: (self dictionaryFor: tokens).
        tokens isEmpty ifTrue: [reader expectDefinition].
        self startClock: 30000.
        before := Snapshot take.
        "The initial values of class variables are the user's code."
        (job run: [reader define]) ifNotNil: [:failure |
            before restore.
            (Failure
                code: (failure code = 'SCRIPT_ERROR' ifTrue: ['CHECK_FAILED'] ifFalse: [failure code])
                message: failure messageText
                fixes: failure fixes) signal].
        ^self summary: 'Defined %1.' % {
            self join: (reader defined collect: [:each | Image pathOf: each]) with: ', '}
    ]

    deleteMethod [
        <tool: 'delete_method' needs: #('className' 'selector') does: 'Delete a method.'>
        | method |
        method := self targetMethod.
        method methodClass removeSelector: method selector.
        ^self summary: 'Deleted %1.' % {Image labelOfMethod: method}
    ]

    deleteClass [
        <tool: 'delete_class' needs: #('className') does: 'Delete a class that has no subclasses.'>
        | class |
        class := self targetClass.
        self checkRemovalOf: {class}.
        Classes unbind: class name in: class environment.
        ^self summary: 'Deleted %1.' % {Image pathOf: class}
    ]

    setClassComment [
        <tool: 'set_class_comment' needs: #('className' 'comment') does: 'Set a class''s comment.'>
        | class |
        class := self targetClass.
        class comment: (self string: 'comment').
        ^self summary: 'Set the comment of %1.' % {Image pathOf: class}
    ]

    addDictionary [
        <tool: 'add_dictionary' needs: #('dictionaryName') does: 'Add a namespace. Outer.Inner nests it.'>
        | path name parent |
        path := self string: 'dictionaryName'.
        name := (path includes: $.) ifTrue: [path copyAfterLast: $.] ifFalse: [path].
        parent := (path includes: $.)
            ifTrue: [Image dictionaryNamed: (path copyUpToLast: $.)]
            ifFalse: [Smalltalk].
        (parent definedKeys includes: name asSymbol)
            ifTrue: [Failure conflict: '%1 already exists.' % {path} fix: 'Choose another name.'].
        ^self summary: 'Added %1.' % {Image nameOf: (Classes dictionary: name in: parent)}
    ]

    removeDictionary [
        <tool: 'remove_dictionary'
            needs: #('dictionaryName')
            does: 'Remove a namespace with all that is in it.'>
        | dictionary all classes |
        dictionary := self targetDictionary.
        (transaction isBuiltIn: dictionary) ifTrue: [self refuseBuiltIn: dictionary name].
        all := Image dictionariesFrom: dictionary.
        classes := all inject: #() into: [:found :each | found, (Image classesIn: each)].
        self checkRemovalOf: classes.
        classes do: [:each | Classes unlink: each].
        (all identityIncludes: Namespace current) ifTrue: [Namespace current: Smalltalk].
        Classes unbind: dictionary name in: dictionary superspace.
        ^self summary: 'Removed %1. Classes removed with it: %2.' % {Image nameOf: dictionary. classes size}
    ]

    dictionaryFor: tokens [
        "Unless told, a class is redefined where it is, and a new one goes into Smalltalk."
        | name homes |
        (self optional: 'dictionaryName') ifNotNil: [^self targetDictionary].
        (tokens size > 2 and: [(tokens at: 2) text asLowercase endsWith: 'subclass:']) ifFalse: [^Smalltalk].
        name := (tokens at: 3) literal.
        homes := (Image classes select: [:each |
            each name asString = name and: [(Image isBuiltIn: each) not]]).
        ^homes isEmpty ifTrue: [Smalltalk] ifFalse: [
            (homes size = 1 ifTrue: [homes first] ifFalse: [Image classNamed: name in: nil]) environment]
    ]

    checkRemovalOf: classes [
        classes do: [:class |
            (Image isBuiltIn: class) ifTrue: [self refuseBuiltIn: class name].
            (Image subclassesOf: class) do: [:each |
                (classes includes: each) ifFalse: [
                    Failure
                        conflict: '%1 has the subclass %2.' % {class name asString. Image pathOf: each}
                        fix: 'Delete the subclass first, or give it another superclass.']]]
    ]

    refuseBuiltIn: name [
        Failure
            conflict: '%1 is part of GNU Smalltalk, and the session needs it.' % {name asString}
            fix: 'Remove only what you added.'
    ]
]
