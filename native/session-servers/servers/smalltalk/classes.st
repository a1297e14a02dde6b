Object subclass: Classes [
    <comment: 'Changes classes and dictionaries in place, so that existing instances follow.'>

    Classes class [
        unlink: class [
            {class. class class} do: [:each |
                (each superclass notNil and: [each superclass subclasses includes: each])
                    ifTrue: [each superclass removeSubclass: each]]
        ]

        link: class [
            {class. class class} do: [:each |
                (each superclass isNil or: [each superclass subclasses includes: each])
                    ifFalse: [each superclass addSubclass: each]]
        ]

        unbind: key in: dictionary [
            "Methods that name the key see nil, and see the next thing that gets this name."
            | binding |
            binding := dictionary hereAssociationAt: key.
            (Image definesClass: binding in: dictionary) ifTrue: [self unlink: binding value].
            (Image definesDictionary: binding in: dictionary)
                ifTrue: [dictionary subspaces remove: binding value ifAbsent: []].
            dictionary removeKey: key.
            binding value: nil.
            (Undeclared includesKey: key) ifFalse: [Undeclared add: (binding environment: Undeclared)]
        ]

        rebind: binding in: dictionary [
            | present |
            present := dictionary hereAssociationAt: binding key ifAbsent: [nil].
            present == binding ifTrue: [^self].
            present ifNotNil: [self unbind: binding key in: dictionary].
            (Undeclared associationAt: binding key ifAbsent: [nil]) == binding
                ifTrue: [Undeclared removeKey: binding key].
            dictionary add: (binding environment: dictionary)
        ]

        reshape: behavior under: superclass variables: names [
            "Answers whether it changed. If so, the methods of it and of its subclasses are out of date."
            | all |
            superclass isNil ifTrue: [^false].
            all := superclass allInstVarNames, names.
            (behavior superclass == superclass and: [behavior allInstVarNames = all]) ifTrue: [^false].
            behavior updateInstanceVars: all superclass: superclass shape: behavior shape.
            behavior superclass removeSubclass: behavior.
            behavior superclass: superclass.
            superclass addSubclass: behavior.
            Behavior flushCache.
            ^true
        ]

        recompile: class [
            "A method that no longer compiles is removed, since it would read outside its object."
            (Image methodsOnBothSidesOf: class) do: [:method |
                [(MethodSource of: method) compileIn: method methodClass category: method methodCategory]
                    on: Failure
                    do: [:failure | method methodClass removeSelector: method selector]]
        ]

        checkName: name for: kind [
            (name matchRegex: '[A-Z][A-Za-z0-9_]*') ifFalse: [
                Failure
                    invalid: '%1 cannot name a %2.' % {name printString. kind}
                    fix: 'Use a capital letter, then letters and digits.']
        ]

        dictionary: name in: parent [
            self checkName: name for: 'dictionary'.
            (parent hereAssociationAt: name asSymbol ifAbsent: [nil]) ifNotNil: [:binding |
                (Image definesDictionary: binding in: parent) ifTrue: [^binding value].
                Failure conflict: '%1 already names something else.' % {name} fix: 'Choose another name.'].
            "addSubspace: would answer an outer dictionary of the same name."
            ^parent at: name asSymbol put: ((Namespace primNew: 32)
                initialize: 32; setSuperspace: parent; name: name asSymbol; yourself)
        ]
    ]
]

Object subclass: Definition [
    | name dictionary superclass parts |
    <comment: 'A class as it should be. A part that is not given stays as it is.'>

    Definition class >> named: name in: dictionary under: superclass [
        ^self new setName: name dictionary: dictionary superclass: superclass
    ]

    setName: aString dictionary: aNamespace superclass: aClass [
        Classes checkName: aString for: 'class'.
        name := aString asSymbol.
        dictionary := aNamespace.
        superclass := aClass.
        parts := LookupTable new
    ]

    at: part put: value [ parts at: part put: value ]

    at: part add: names [
        | known |
        known := parts at: part ifAbsent: [#()].
        parts at: part put: known, (names reject: [:each | known includes: each])
    ]

    existing [
        | binding |
        binding := dictionary hereAssociationAt: name ifAbsent: [^nil].
        (Image definesClass: binding in: dictionary) ifTrue: [^binding value].
        binding value isNil ifTrue: [^nil].
        Failure
            conflict: '%1 already names something that is not a class.' % {name asString}
            fix: 'Choose another name.'
    ]

    applyReplacing: isReplaced [
        "isReplaced says of a method whether the caller is about to compile it anew."
        | class fields classFields reshaped rebound |
        class := self existing.
        class ifNotNil: [self check: class replacing: isReplaced] ifNil: [class := self create].
        fields := parts at: #fields ifAbsent: [class instVarNames].
        classFields := parts at: #classFields ifAbsent: [class class instVarNames].
        superclass isNil
            ifTrue: [class setInstanceVariables: fields; setInstanceSpec: class shape instVars: fields size].
        reshaped := Classes reshape: class under: superclass variables: fields.
        reshaped := (Classes reshape: class class under: self metaSuperclass variables: classFields)
            | reshaped.
        rebound := self applySharedTo: class.
        parts at: #shape ifPresent: [:shape | class shape: shape].
        parts at: #category ifPresent: [:text | class category: text].
        parts at: #comment ifPresent: [:text | class comment: text].
        class withAllSubclassesDo: [:each |
            (reshaped or: [rebound and: [(Image isBuiltIn: each) not]]) ifTrue: [Classes recompile: each]].
        ^class
    ]

    metaSuperclass [ ^superclass ifNil: [Class] ifNotNil: [:it | it class] ]

    create [ ^dictionary whileCurrentDo: [superclass subclass: name] ]

    applySharedTo: class [
        | before |
        before := {class classVarNames asSet. class sharedPoolDictionaries}.
        parts at: #classVariables ifPresent: [:names |
            names do: [:each | class addClassVarName: each].
            class classVarNames do: [:each |
                (names includes: each) ifFalse: [class classPool removeKey: each]]].
        parts at: #pools ifPresent: [:pools | class setSharedPools: pools].
        ^before ~= {class classVarNames asSet. class sharedPoolDictionaries}
    ]

    check: class replacing: isReplaced [
        (superclass notNil and: [superclass includesBehavior: class])
            ifTrue: [Failure
                invalid: '%1 cannot inherit from itself.' % {name asString}
                fix: 'Name another superclass.'].
        self check: class under: superclass keeps: #fields replacing: isReplaced.
        self check: class class under: self metaSuperclass keeps: #classFields replacing: isReplaced.
        parts at: #classVariables ifPresent: [:names |
            (class classVarNames asArray reject: [:each | names includes: each]) do: [:variable |
                self checkUnused: variable asString under: class replacing: isReplaced.
                self checkUnused: variable asString under: class class replacing: isReplaced]]
    ]

    check: behavior under: parent keeps: part replacing: isReplaced [
        | kept |
        kept := (parent ifNil: [#()] ifNotNil: [:it | it allInstVarNames]),
            (parts at: part ifAbsent: [behavior instVarNames]).
        ((Image isBuiltIn: behavior) and: [(self canGive: kept to: behavior) not]) ifTrue: [
            Failure
                conflict: '%1 is part of GNU Smalltalk, which relies on its variables.' % {name asString}
                fix: 'Choose another name, or define the class in a dictionary of your own.'].
        (behavior allInstVarNames reject: [:each | kept includes: each])
            do: [:variable | self checkUnused: variable asString under: behavior replacing: isReplaced]
    ]

    canGive: variables to: builtIn [
        "The virtual machine finds variables by their position, so none may move."
        | present |
        present := builtIn allInstVarNames.
        ^variables = present or: [
            (variables first: (variables size min: present size)) = present
                and: [builtIn subclasses noneSatisfy: [:each | Image isBuiltIn: each]]]
    ]

    checkUnused: variable under: behavior replacing: isReplaced [
        behavior withAllSubclassesDo: [:each |
            ((Image methodsOf: each) reject: isReplaced) do: [:method |
                ((MethodSource of: method) uses: variable) ifTrue: [
                    Failure
                        conflict: '%1 still uses the variable %2.' % {Image labelOfMethod: method. variable}
                        fix: 'Keep the variable, or change or delete that method first.']]]
    ]
]
