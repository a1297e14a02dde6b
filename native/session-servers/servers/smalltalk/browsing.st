Tools subclass: Browsing [
    "The kernel's source is in files, which take a second to read method by method."
    FiledSources := IdentityDictionary new.

    listDictionaries [
        <tool: 'list_dictionaries' needs: #() does: 'List the namespaces.'>
        ^self
            list: (Image dictionaries collect: [:each | Image nameOf: each])
            as: 'dictionaries'
            values: [:each | each]
            lines: [:page | page]
    ]

    listDictionaryEntries [
        <tool: 'list_dictionary_entries' needs: #('dictionaryName') does: 'List what a namespace defines.'>
        | kind |
        kind := [:binding | (Image isA: Class value: binding value) ifTrue: ['class'] ifFalse: ['variable']].
        ^self
            list: ((Image bindingsOf: self targetDictionary) asSortedCollection: [:a :b | a key <= b key])
            as: 'entries'
            values: [:each | Json object: {'name' -> each key. 'kind' -> (kind value: each)}]
            lines: [:page | self group: page by: kind showing: [:each | each key]]
    ]

    listClasses [
        <tool: 'list_classes' needs: #('dictionaryName') does: 'List the classes of a namespace.'>
        ^self listClasses: (Image classesIn: self targetDictionary)
    ]

    listAllClasses [
        <tool: 'list_all_classes' needs: #() does: 'List every class, your own first.'>
        ^self listClasses: Image classes
    ]

    describeClass [
        <tool: 'describe_class' needs: #('className') does: 'Show a class''s definition and selectors.'>
        | class definition superclasses methods |
        class := self targetClass.
        definition := ClassSource definitionOf: class.
        superclasses := class allSuperclasses asArray collect: [:each | each name].
        methods := Image methodsOnBothSidesOf: class.
        ^self
            answer: {
                'name' -> class name.
                'dictionaryName' -> (Image nameOf: class environment).
                'definition' -> definition.
                'comment' -> class comment.
                'superclasses' -> superclasses.
                'fields' -> class instVarNames.
                'methods' -> (methods collect: [:each | self describeMethod: each text: nil])}
            lines: {definition. 'superclasses: ', (self join: superclasses with: ' ')},
                (self byCategory: methods)
    ]

    getClassDefinition [
        <tool: 'get_class_definition' needs: #('className') does: 'Show a class without its methods.'>
        ^self source: (ClassSource definitionOf: self targetClass)
    ]

    exportClassSource [
        <tool: 'export_class_source' needs: #('className') does: 'Show a class with its methods.'>
        ^self source: (ClassSource exportOf: self targetClass)
    ]

    getClassHierarchy [
        <tool: 'get_class_hierarchy' needs: #('className') does: 'Show superclasses and subclasses.'>
        | class above below |
        class := self targetClass.
        above := class allSuperclasses asArray.
        below := self descendantsOf: class depth: 1.
        ^self
            answer: {
                'superclasses' -> (above collect: [:each | self describeClass: each]).
                'subclasses' -> (below collect: [:each |
                    (self describeClass: each key) at: 'depth' put: each value; yourself])}
            lines: {self
                join: ((above reverse copyWith: class) collect: [:each | Image pathOf: each])
                with: ' > '},
                (below collect: [:each | (String new: 2 * each value withAll: $ ), (Image pathOf: each key)])
    ]

    listMethods [
        <tool: 'list_methods' needs: #('className') does: 'List a class''s selectors by category.'>
        ^self
            list: ((self optional: 'isMeta')
                ifNil: [Image methodsOnBothSidesOf: self targetClass]
                ifNotNil: [:side | Image methodsOf: self targetSide])
            as: 'methods'
            values: [:each | self describeMethod: each text: nil]
            lines: [:page | self byCategory: page]
    ]

    getMethodSource [
        <tool: 'get_method_source' needs: #('className' 'selector') does: 'Show a method.'>
        ^self source: (MethodSource of: self targetMethod) text
    ]

    findImplementors [
        <tool: 'find_implementors' needs: #('selector') does: 'Find the methods that have a selector.'>
        | selector |
        selector := self selectorArgument asSymbol.
        ^self found: (Image methodsSuchThat: [:each | each selector == selector]) showing: [:each | nil]
    ]

    findSenders [
        <tool: 'find_senders' needs: #('selector') does: 'Find the methods that send a selector.'>
        | selector word |
        selector := self selectorArgument asSymbol.
        word := (selector includes: $:)
            ifTrue: [(selector asString copyUpTo: $:), ':']
            ifFalse: [selector asString].
        ^self
            found: (Image methodsSuchThat: [:each | self does: each send: selector as: word])
            showing: [:each | self lineOf: each with: word ignoringCase: false afterHeader: true]
    ]

    findReferencesTo [
        <tool: 'find_references_to'
            needs: #('objectName')
            does: 'Find the methods that name a class or global.'>
        | name key found |
        name := self string: 'objectName'.
        key := (name includes: $.) ifTrue: [name copyAfterLast: $.] ifFalse: [name].
        found := Image methodsSuchThat: [:method |
            method literals
                anySatisfy: [:each | (each isKindOf: LookupKey) and: [self binding: each isNamed: name]]].
        found isEmpty ifTrue: [self checkGlobal: key].
        ^self
            found: found
            showing: [:each | self lineOf: each with: key ignoringCase: false afterHeader: true]
    ]

    searchMethodSource [
        <tool: 'search_method_source' needs: #('term') does: 'Find the methods whose source has a text.'>
        | term line |
        term := self string: 'term'.
        term isEmpty ifTrue: [Failure invalid: 'term is empty.' fix: 'Pass the text to look for.'].
        line := [:each | self
            lineOf: each
            with: term
            ignoringCase: (self optional: 'ignoreCase') ~~ false
            afterHeader: false].
        ^self found: (Image methodsSuchThat: [:each | (line value: each) notNil]) showing: line
    ]

    source: text [ ^self answer: {'source' -> text} lines: {text} ]

    descendantsOf: class depth: depth [
        ^(Image subclassesOf: class)
            inject: #()
            into: [:all :each | all, {each -> depth}, (self descendantsOf: each depth: depth + 1)]
    ]

    describeMethod: method text: text [
        ^Json object: {
            'className' -> method methodClass asClass name.
            'selector' -> method selector.
            'isMeta' -> method methodClass isMetaclass.
            'category' -> method methodCategory.
            'text' -> text}
    ]

    byCategory: methods [
        ^self
            group: methods
            by: [:each |
                (each methodClass isMetaclass ifTrue: ['class side, '] ifFalse: ['']), each methodCategory]
            showing: [:each | each selector]
    ]

    found: methods showing: lineBlock [
        ^self
            list: methods
            as: 'methods'
            values: [:each | self describeMethod: each text: (lineBlock value: each)]
            lines: [:page |
                page collect: [:each |
                    (Image labelOfMethod: each), ((lineBlock value: each) ifNil: [''] ifNotNil: [:line |
                        '  ', line])]]
    ]

    does: method send: selector as: word [
        "The commonest selectors are bytecodes, and not literals. Blocks share their method's literals."
        (method literals identityIncludes: selector) ifTrue: [^true].
        (CompiledCode specialSelectors includes: selector) ifFalse: [^false].
        "A loop compiles to + and <=, which its source does not have."
        method withAllBlocksDo: [:each |
            (each refersTo: selector) ifTrue: [
                ^(self indexOf: word in: (self sourceOf: method) after: 0) > 0]].
        ^false
    ]

    binding: binding isNamed: name [
        (name includes: $.) ifFalse: [^binding key == name asSymbol].
        ^binding key == (name copyAfterLast: $.) asSymbol and: [
            binding == ((Image dictionaryNamed: (name copyUpToLast: $.))
                hereAssociationAt: binding key
                ifAbsent: [nil])]
    ]

    checkGlobal: name [
        | names |
        names := Set new.
        Image dictionaries do: [:each | names addAll: each definedKeys].
        Image classes do: [:each | names addAll: each classVarNames].
        (names includes: name asSymbol) ifFalse: [Failure missing: name kind: 'class or global' among: names]
    ]

    sourceOf: method [
        | source |
        source := method descriptor sourceCode ifNil: [^''].
        source isString ifTrue: [^source].
        ^FiledSources at: source ifAbsentPut: [[source asString] on: Error do: [:error | '']]
    ]

    lineOf: method with: term ignoringCase: ignoreCase afterHeader: afterHeader [
        | source index start end |
        source := self sourceOf: method.
        index := self indexOf: (ignoreCase ifTrue: [term asLowercase] ifFalse: [term])
            in: (ignoreCase ifTrue: [source asLowercase] ifFalse: [source])
            after: (afterHeader ifTrue: [source indexOf: $[] ifFalse: [0]).
        index = 0 ifTrue: [^nil].
        start := index.
        [start > 1 and: [(source at: start - 1) ~~ Character nl]] whileTrue: [start := start - 1].
        end := source indexOf: Character nl startingAt: index ifAbsent: [source size].
        ^(source copyFrom: (start max: index - 100) to: (end min: index + 100)) trimSeparators
    ]

    indexOf: term in: text after: offset [
        term isEmpty ifTrue: [^0].
        offset + 1 to: text size - term size + 1 do: [:index |
            ((text at: index) == (term at: 1) and: [(text copyFrom: index to: index + term size - 1) = term])
                ifTrue: [^index]].
        ^0
    ]
]
