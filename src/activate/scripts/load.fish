# Written by cudafetch. Source it from fish.
begin
    set -l apply (status dirname)/@APPLY@
    test -f "$apply"; or set apply @ROOT@/activation/apply.sh
    /bin/sh $apply @VERB@ fish | source
    true
end
