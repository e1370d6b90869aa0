#%Module
# Written by cudafetch.
set root @ROOT@
# Tcl 8.6 holds some characters in one form in a script, and in another in the environment.
set root [encoding convertfrom [encoding convertto $root]]
set is_lmod [expr {[info exists ModuleTool] && $ModuleTool eq "Lmod"}]
if {$is_lmod && ![string is ascii $root] && [encoding system] ne "utf-8"} {
    error "this Lmod would garble the toolkit's path, since that is not ASCII"
}
module-whatis "The CUDA toolkit that cudafetch installed"
conflict [lindex [split [module-info name] /] 0]

# Unloading unsets a variable that was set or empty before. In that mode unsetenv sets it again.
proc remember {variable} {
    global env
    if {[module-info mode load] && [info exists env($variable)]} {
        setenv _CUDAFETCH_${variable}_WAS =$env($variable)
    }
}

proc restore {variable} {
    global env
    if {[module-info mode remove] && [info exists env(_CUDAFETCH_${variable}_WAS)]} {
        unsetenv $variable [string range $env(_CUDAFETCH_${variable}_WAS) 1 end]
    }
}

proc is_empty {variable} {
    expr {[info exists ::env($variable)] && $::env($variable) eq ""}
}

proc edit {action variable value} {
    # As a list of words, the flags would lose a repeated word or a doubled space.
    if {$action eq "flag"} {
        set action set
        if {[info exists ::env($variable)] && ![is_empty $variable]} {
            append value " " $::env($variable)
        }
    }
    if {$action eq "set" && $::is_lmod} {
        pushenv $variable $value
        return
    }
    if {$action eq "set" || [is_empty $variable]} { remember $variable }
    if {$action eq "set"} { setenv $variable $value } else { $action-path $variable $value }
    if {$action eq "set" || [is_empty $variable]} { restore $variable }
    lappend ::edited $variable
}

# Which libraries would shadow others, and where the driver lies, depend on the user and on the node.
if {[info exists env(_CUDAFETCH_CHOSEN)] && ![module-info mode load]} {
    set chosen $env(_CUDAFETCH_CHOSEN)
} else {
    set chosen [exec /bin/sh $root/activation/apply.sh choose]
}

@EDITS@
foreach {action variable value} [lrange [split $chosen ";"] 0 end-1] {
    edit $action $variable $value
}
setenv _CUDAFETCH_CHOSEN $chosen
foreach variable $edited {
    if {[module-info mode remove]} { setenv _CUDAFETCH_${variable}_WAS = }
}
